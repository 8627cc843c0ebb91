"""The one error that a user can cause, and help for misspelt names."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad data or settings. The message names the cause."""


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> InputError:
    """An error that suggests the nearest valid name and lists the others."""
    names = list(valid)
    by_lower = {candidate.lower(): candidate for candidate in names}
    close = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[close[0]]!r}?" if close else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Valid: {listed}.")
