"""The command."""

import os
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

import leafwise
from leafwise.errors import InputError

app = typer.Typer(
    help="Causal discovery from categorical data.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


_OPEN_ARROWS = (
    "The answer depends on arrows that could point either way. The probability takes them as "
    "drawn, and low and high span their directions. Tiers in --knowledge can settle them."
)


def _option(text: str, *flags: str, **more: Any) -> Any:
    return typer.Option(*flags, help=text, **more)


Text = str | None
Many = list[str] | None


@app.command()
def discover(
    table: Annotated[
        Path, typer.Argument(help="CSV or other text, Excel, Parquet, SPSS, SAS, Stata or ARFF")
    ],
    output: Annotated[Path, _option("The folder to write.", "--output", "-o")],
    method: Annotated[
        str, _option("search, pc, gam, binotears or ocd, alone or after score+")
    ] = "search",
    seed: int = 0,
    threads: Annotated[int | None, _option("Default: all available.")] = None,
    measure: Annotated[str, _option("For score+: variance, kl, entropy or log-sum.")] = "kl",
    estimator: Annotated[str, _option("For score+: mlp or diffusion.")] = "mlp",
    knowledge: Annotated[
        Path | None, _option("YAML (roots, tiers, outcomes and more), or Tetrad's.")
    ] = None,
    interventions: Annotated[Text, _option("The column that says which variable was set.")] = None,
    weights: Annotated[Text, _option("The column of sampling weights.")] = None,
    counts: Annotated[Text, _option("The column of frequencies.")] = None,
    bootstrap: Annotated[int, _option("Replicates, for each edge's support.")] = 0,
    cluster: Annotated[Text, _option("The column that names each row's cluster.")] = None,
    missing: Annotated[str, _option("impute, drop or level.")] = "impute",
    blanks: Annotated[Many, _option("A further mark for missing, as -99. Repeatable.")] = None,
    keep_repeats: Annotated[
        bool, _option("Take every row as independent: seek no clusters.", "--keep-repeats")
    ] = False,
    drop: Annotated[Many, _option("A column to leave out. Repeatable.")] = None,
    keep: Annotated[Many, _option("A column to take exactly as it is. Repeatable.")] = None,
    column: Annotated[Many, _option("Overrides the audit, as 'age={bins: [30, 60]}'.")] = None,
    header: Annotated[bool | None, _option("Default: recognised.", "--header/--no-header")] = None,
    separator: Annotated[Text, _option("Default: recognised.")] = None,
    decimal: Annotated[Text, _option("'.' or ','; needed only if it is ambiguous.")] = None,
    day_first: Annotated[
        bool | None, _option("For ambiguous dates.", "--day-first/--month-first")
    ] = None,
    encoding: Annotated[Text, _option("Default: a BOM's, or else UTF-8 or cp1252.")] = None,
    sheet: Annotated[Text, _option("The sheet of a workbook.")] = None,
    setting: Annotated[Many, _option("A learner's own setting, as effort=fast.", "--set")] = None,
    training: Annotated[Many, _option("A setting of diffusion, as preset=paper.")] = None,
    device: Annotated[str, _option("For torch: auto, cpu or cuda.")] = "auto",
    report: Annotated[bool, _option("Write the page and the exports.")] = True,
) -> None:
    """Learn a causal graph from a table."""
    from leafwise.output.folder import FILES
    from leafwise.output.replacing import check_folder
    from leafwise.output.summary import brief, caveats

    check_folder(output, FILES)
    columns = {name: {"keep": True} for name in keep or ()} | _settings(column)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they are printed with the result
        result = leafwise.discover(
            table, method, seed, threads, measure, estimator, knowledge, interventions, weights,
            counts, bootstrap, settings=_settings(setting), training=_settings(training),
            device=device, checkpoints=output, cluster=cluster, missing=missing, drop=drop or [],
            columns=columns, header=header, decimal=decimal, day_first=day_first, sheet=sheet,
            separator="\t" if separator == r"\t" else separator, encoding=encoding,
            blanks=blanks or [], keep_repeats=keep_repeats,
        )  # fmt: skip
    left_out = result.save(output, report)
    _say([*brief(result), *left_out, *(caveats(result) if report else ())])
    _say([f"Wrote {output / ('report.html' if report else 'edges.csv')} and the files beside it."])


@app.command()
def query(
    folder: Annotated[Path, typer.Argument(help="A folder that `discover` wrote.")],
    target: Annotated[str, typer.Argument(help="The variable to ask about.")],
    given: Annotated[Many, _option("A value that is seen, as smoking=yes. Repeatable.")] = None,
    do: Annotated[Many, _option("A value that is set, as smoking=no. Repeatable.")] = None,
) -> None:
    """The distribution of a variable when others are seen or set."""
    result = leafwise.load(folder)
    names = result.table.names
    with warnings.catch_warnings(record=True) as remarks:
        answer = result.query(target, _pairs(given, names), _pairs(do, names))
    certain = (answer.high - answer.low).max() < 5e-5
    shown = answer[["probability"]] if certain else answer
    _say(
        shown.reset_index(allow_duplicates=True)
        .to_string(index=False, float_format="{:.4f}".format)
        .splitlines()
    )
    if not certain:
        _say([_OPEN_ARROWS])
    _say(str(remark.message) for remark in remarks if remark.category is UserWarning)


@app.command()
def effect(
    folder: Annotated[Path, typer.Argument(help="A folder that `discover` wrote.")],
    treatment: Annotated[str, typer.Argument(help="The variable that is changed.")],
    outcome: Annotated[str, typer.Argument(help="The variable that may respond.")],
    treated: Annotated[Text, _option("The treatment's value. Default: each in turn.")] = None,
    control: Annotated[Text, _option("The value that it is compared with.")] = None,
    event: Annotated[Text, _option("The outcome's level, for a difference of risks.")] = None,
    adjust: Annotated[Many, _option("Your own covariate; '' for none. Repeatable.")] = None,
) -> None:
    """The size of an effect, with its 95% interval."""
    own = None if adjust is None else list(filter(None, adjust))
    found = leafwise.load(folder).effect(treatment, outcome, treated, control, event, own)
    _say(repr(found).splitlines())


@app.command()
def figure(
    folder: Annotated[Path, typer.Argument(help="A folder that `discover` wrote.")],
    file: Annotated[Path, typer.Argument(help="The .svg or .pdf to write.")],
    around: Annotated[Text, _option("Draw only the edges at this variable.")] = None,
    probability: Annotated[float, _option("Leave out less probable edges.")] = 0,
    strength: Annotated[float, _option("Leave out weaker edges.")] = 0,
    label: Annotated[Many, _option("Your own text, as qsmk=Quit. Repeatable.")] = None,
) -> None:
    """Draw the graph, whole or around one variable."""
    result = leafwise.load(folder)
    with warnings.catch_warnings(record=True) as remarks:
        result.figure(file, around, probability, strength, _pairs(label, result.order) or None)
    _say(str(remark.message) for remark in remarks if remark.category is UserWarning)


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[--configfile FILE] [--profile slurm] [--show-log] [snakemake's arguments]",
)
def run(context: typer.Context) -> None:
    """Run or resume the workflow in the current folder."""
    from leafwise.jobs.processes.launch import launch

    launch(context.args)


def _pairs(entries: Many, names: Iterable[str] = ()) -> dict[str, str]:
    """NAME=VALUE, where either side may itself hold an equals sign."""
    pairs = {}
    for entry in entries or ():
        if "=" not in entry:
            raise InputError(f"Expected NAME=VALUE, not {entry!r}.")
        known = [name for name in names if entry.startswith(f"{name}=")]
        name = max(known, key=len, default=entry.partition("=")[0])
        if name in pairs:
            raise InputError(f"{name!r} is given twice.")
        pairs[name] = entry[len(name) + 1 :]
    return pairs


def _settings(entries: Many) -> dict[str, Any]:
    import yaml

    try:
        # Scalars stay text, so that the label `no` is not False; the settings convert the rest.
        return {name: yaml.load(value, yaml.BaseLoader) for name, value in _pairs(entries).items()}
    except yaml.YAMLError as error:
        raise InputError(f"Cannot read the setting: {error}") from None


def _say(lines: Iterable[str]) -> None:
    """A label from a file must not steer the terminal."""
    for line in lines:
        typer.echo("".join(letter if letter.isprintable() else " " for letter in line))


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its pool only slows the start
    try:
        app()
    except (InputError, OSError) as error:
        print(f"leafwise: {error}", file=sys.stderr)
        sys.exit(2)
