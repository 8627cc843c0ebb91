"""Replaces leafwise's files in a user's folder all at once, and touches no others.

A save writes everything aside, and then renames that folder to `.leafwise-new`. From that instant
the new result counts: a reader looks there first, while its files move into place. Whatever an
interrupted save leaves, the next one finishes or removes.
"""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from leafwise.errors import InputError
from leafwise.runtime.atomic import write_text

_CLAIMS = ".leafwise-files"
_NEW = ".leafwise-new"
_LOCK = ".leafwise-lock"
_PARTIAL = ".partial-"


def check_folder(folder: Path, names: Iterable[str]) -> set[str]:
    """Refuse if it cannot be written, or if one of these exists and leafwise did not write it.

    Returns the files that leafwise did write.
    """
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder.")
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from None
    claimed = _claims(folder)
    for name in names:
        if name not in claimed and (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and leafwise did not write it. Move it, or choose "
                "another folder."
            )
    return claimed


def claim(folder: Path, names: Iterable[str]) -> None:
    names = set(names)
    _list_claims(folder, check_folder(folder, names) | names)


def current(folder: Path, name: str) -> Path:
    """Where the file of the last committed save is."""
    return folder / _NEW / name if (folder / _NEW / name).exists() else folder / name


@contextmanager
def replacing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yields the folder to write in. Any of the `names` that is not written there is removed.

    The files move in the order of the `names`.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        _tidy(folder, names)
        try:
            aside = Path(tempfile.mkdtemp(prefix=_PARTIAL, dir=folder))
            yield aside
            written = [name for name in names if (aside / name).exists()]
            _list_claims(aside, check_folder(folder, names) - set(names) | set(written))
            for name in (*written, _CLAIMS):
                with open(aside / name, "rb+") as file:
                    os.fsync(file.fileno())
            claim(folder, written)
            aside.rename(folder / _NEW)
        finally:
            _tidy(folder, names)


def _tidy(folder: Path, names: Sequence[str]) -> None:
    """Move a committed save into place, and delete what never was committed."""
    new = folder / _NEW
    if (new / _CLAIMS).exists():
        kept = _claims(new)
        obsolete = _claims(folder) - kept
        for name in names:
            if name in obsolete:
                (folder / name).unlink(missing_ok=True)
            elif (new / name).exists():
                (folder / name).parent.mkdir(exist_ok=True)
                (new / name).replace(folder / name)
        (new / _CLAIMS).replace(folder / _CLAIMS)
    for path in (*folder.glob(_NEW), *folder.glob(f"{_PARTIAL}{'?' * 8}")):
        shutil.rmtree(path)
    for path in folder.glob(f"{_PARTIAL}*-{_CLAIMS}"):
        path.unlink()


def _claims(folder: Path) -> set[str]:
    listing = folder / _CLAIMS
    return set(listing.read_text(encoding="utf-8").splitlines()) if listing.exists() else set()


def _list_claims(folder: Path, names: set[str]) -> None:
    write_text(folder / _CLAIMS, "".join(f"{name}\n" for name in sorted(names)))
