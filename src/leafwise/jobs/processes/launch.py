"""`leafwise run`: the packaged workflow, in the current folder."""

import shutil
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from leafwise.settings import read_yaml

_SHOW_LOG = "--show-log"


def workflow_root() -> Path:
    """Where the Snakefile is: inside an installed package, or at the top of a checkout."""
    package = Path(__file__).parents[2]
    return package / "packaged" if (package / "packaged").exists() else package.parents[1]


def snakefile() -> Path:
    """For the `include:` of a user's own Snakefile."""
    return workflow_root() / "Snakefile"


def launch(arguments: Sequence[str]) -> None:
    from snakemake.cli import get_argument_parser, main

    from leafwise.jobs.processes.lock import hold_folder
    from leafwise.jobs.processes.terminal import Terminal

    root, shows_log = workflow_root(), _SHOW_LOG in arguments
    arguments = _with_packaged_names([word for word in arguments if word != _SHOW_LOG], root)
    parsed = get_argument_parser().parse_args(arguments)
    if not parsed.snakefile:
        arguments += ["--snakefile", str(snakefile())]
    elif not parsed.workflow_profile:
        arguments += ["--workflow-profile", str(root / "profiles" / "default")]
    for path in parsed.configfile or ():
        read_yaml(path)  # for a plain message, where Snakemake would give a traceback
    folder = Path(parsed.directory or ".")
    if not parsed.dryrun:
        folder.mkdir(parents=True, exist_ok=True)
        hold_folder(folder)
        # Nothing else is running here, so any lock of Snakemake's is a dead run's.
        shutil.rmtree(folder / ".snakemake" / "locks", ignore_errors=True)
    only_asks = parsed.dryrun or parsed.lint or parsed.list_rules or parsed.list_target_rules
    Terminal.is_wanted = not (shows_log or only_asks or parsed.verbose)
    main(arguments)


def _with_packaged_names(arguments: Sequence[str], root: Path) -> list[str]:
    """`--profile slurm` and `--configfile paper` name packaged files, unless they exist here."""
    options = ("--profile", "--workflow-profile", "--configfile")
    words = [
        part
        for word in arguments
        for part in (word.split("=", 1) if word.partition("=")[0] in options else [word])
    ]
    for place, (option, value) in enumerate(pairwise(words)):
        config = root / "workflow" / "configs" / f"{Path(value).stem}.yaml"
        if option == "--configfile" and not Path(value).is_file() and config.exists():
            words[place + 1] = str(config)
        elif option in options[:2] and value in ("slurm", "profiles/slurm"):
            # As a workflow profile it replaces the local one, which would override a --profile.
            words[place] = "--workflow-profile"
            if not (Path(value) / "config.yaml").exists():
                words[place + 1] = str(root / "profiles" / "slurm")
    return words
