import os

import pytest
from hypothesis import settings

for library in ("OMP", "OPENBLAS"):  # the tests themselves run side by side
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `leafwise ...` in this process, and returns its status and what it printed."""
    from leafwise.cli import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["leafwise", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run
