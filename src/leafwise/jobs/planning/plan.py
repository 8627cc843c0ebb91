"""From a config to the files that the workflow makes.

A folder's name ends in a fingerprint of everything that its contents depend on. So a changed
file or setting reruns just what depends on it, and can never be answered from stale results.
"""

import json
import os
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from leafwise import __version__
from leafwise.errors import InputError
from leafwise.jobs.planning.config import Config, Known, Observed, Simulated
from leafwise.jobs.planning.variants import CausalLearn, Command, Own, Variant
from leafwise.runtime.provenance import file_digest, fingerprint
from leafwise.settings import Knowledge, read_yaml
from leafwise.study.method import Method
from leafwise.table.limits import check_size

_REPLICATES_PER_JOB = 20
_SCRIPTS = (".py", ".r", ".jl", ".sh", ".m", ".do", ".jar", ".js", ".pl")


@dataclass(frozen=True)
class Instance:
    """One table: a dataset at one size and replicate."""

    dataset: str
    spec: Simulated | Known | Observed
    variables: int | None  # if the config tells
    replicate: int
    seed: int
    knowledge: Knowledge
    source: str | None  # the file that it is read or sampled from
    digests: dict[str, str]  # of its files, when the run was planned
    folder: str


@dataclass(frozen=True)
class Run:
    """One method variant on one table."""

    instance: Instance
    variant: Variant
    seed: int
    folder: str
    order_folder: str | None  # shared by the variants that have the same Discrete SCORE order
    report_folder: str | None

    @property
    def method(self) -> Method:
        assert isinstance(self.variant, Own)
        return self.variant.method

    @property
    def timeout(self) -> float | None:
        return self.variant.timeout

    @property
    def edges(self) -> str:
        """Each kind of method has a rule, and so a file name, of its own."""
        names = {Own: "edges.parquet", CausalLearn: "causal-learn.csv", Command: "edges.csv"}
        return f"{self.folder}/{names[type(self.variant)]}"

    @property
    def scores(self) -> str:
        return f"{self.folder}/scores.json"

    @property
    def bootstrap(self) -> int:
        return self.instance.spec.bootstrap if isinstance(self.instance.spec, Observed) else 0

    def bootstrap_files(self) -> list[str]:
        cuts = [*range(0, self.bootstrap, _REPLICATES_PER_JOB), self.bootstrap]
        return [f"{self.folder}/bootstrap-{first}-{last}.parquet" for first, last in pairwise(cuts)]


class Plan:
    def __init__(self, given: Mapping[str, Any], root: str | Path) -> None:
        """A top-level key in `given` replaces the default config's; the two are not merged."""
        self.root = Path(root)
        defaults = read_yaml(self.root / "config.yaml")
        self.config = Config.parse({**defaults, **given})
        self.results = self.config.results.rstrip("/")
        self.sachs_file = f"{self.results}/downloads/sachs.interventional.txt.gz"
        self.instances = {instance.folder: instance for instance in self._instances()}
        self.runs = {run.folder: run for run in self._runs()}
        self.orders = {run.order_folder: run for run in self.runs.values() if run.order_folder}
        self.reports = {run.report_folder: run for run in self.runs.values() if run.report_folder}
        self.metrics = f"{self.results}/metrics.parquet"
        # Exists only while the metrics are complete and are this plan's.
        self.stamp = f"{self.results}/.metrics-of-{fingerprint(list(self.runs))}"

    def targets(self) -> list[str]:
        """The fits are listed so that one which failed is tried again, though the metrics exist."""
        fits = [run.scores for run in self.runs.values()]
        reports = [f"{folder}/result.json" for folder in self.reports]
        return [*fits, *reports, self.stamp, *self.figures("png")]

    def figures(self, ending: str) -> list[str]:
        datasets = dict.fromkeys(run.instance.dataset for run in self.runs.values())
        return [f"{self.results}/figures/{dataset}.{ending}" for dataset in datasets]

    def subject(self, wildcards: Any) -> Instance | Run | None:
        """What a job is about. Each rule has one wildcard that is a folder's path."""
        if wildcards.get("instance"):
            return self.instances[wildcards.instance]
        for name, runs in (("order", self.orders), ("run", self.runs), ("report", self.reports)):
            if wildcards.get(name):
                return runs[wildcards.get(name)]
        return None

    def _instances(self) -> Iterator[Instance]:
        for name, spec in self.config.datasets.items():
            if self.config.only and name not in self.config.only:
                continue
            source, files = None, []
            if isinstance(spec, Known):
                from leafwise.simulate.known import network_file

                files = [source := str(network_file(spec.network))]
            elif isinstance(spec, Observed):
                source = spec.path or self.sachs_file
                files = [path for path in (spec.path, spec.truth) if path]
            ignored = {"variables", "replicates", "knowledge", "bootstrap", "report"}
            ignored |= {"effects"} if isinstance(spec, Observed) else set()
            settings = spec.model_dump(mode="json", exclude=ignored)
            seed = 0 if isinstance(spec, Observed) else self.config.seed
            digests = {path: file_digest(path) for path in files}
            key = fingerprint(__version__, settings, seed, list(digests.values()))
            knowledge = Knowledge.load(spec.knowledge)
            for size, replicates in spec.cells():
                check_size(getattr(spec, "rows", 1), size or 1, f"The dataset {name}")
                for replicate in range(1, replicates + 1):
                    tag = f"{f'd{size}-' if size else ''}r{replicate}-{key}"
                    folder = f"{self.results}/datasets/{name}/{tag}"
                    yield Instance(
                        name, spec, size, replicate, seed, knowledge, source, digests, folder
                    )

    def _runs(self) -> Iterator[Run]:
        for variant in self.config.methods:
            label, identity = variant.label, _identity(variant)
            seed = self.config.seed if variant.seed is None else variant.seed
            method = variant.method if isinstance(variant, Own) else None
            ordering = method.ordering if method and method.order == "score" else None
            for instance in self.instances.values():
                if variant.datasets is not None and instance.dataset not in variant.datasets:
                    continue
                order_key = fingerprint(ordering, seed, instance.knowledge)
                key = fingerprint(order_key, *identity)
                folder, order = f"{instance.folder}/{label}-{key}", None
                if ordering:
                    kind = f"{ordering.estimator}-{ordering.measure}"
                    order = f"{instance.folder}/order-{kind}-{order_key}"
                report = f"{self.results}/reports/{instance.dataset}/{label}"
                is_reported = method and isinstance(instance.spec, Observed)
                yield Run(instance, variant, seed, folder, order, report if is_reported else None)


def _identity(variant: Variant) -> tuple[Any, ...]:
    """What a method's graph depends on. For a command that includes the programs which it names."""
    if isinstance(variant, Own):
        return variant.method.name, variant.method.settings
    if isinstance(variant, CausalLearn):
        return (variant.method,)
    try:
        words = shlex.split(variant.command)
    except ValueError as error:
        raise InputError(f"The command of {variant.label} cannot be read: {error}.") from None
    files = filter(os.path.isfile, words)
    programs = [own for own in files if own.lower().endswith(_SCRIPTS) or os.access(own, os.X_OK)]
    return variant.command, list(map(file_digest, programs))


def shape_of(instance: Instance) -> tuple[int, int]:
    """Rows and variables, from the config or else from the finished table."""
    if isinstance(instance.spec, Simulated):
        return instance.spec.rows, instance.spec.seen(instance.variables or 0)
    path = Path(instance.folder) / "shape.json"
    if path.exists():
        shape = json.loads(path.read_text())
        return shape["rows"], shape["variables"]
    if isinstance(instance.spec, Known):
        return instance.spec.rows, 100
    source = Path(instance.source or "")
    packing = 1 if source.suffix in (".csv", ".tsv", ".txt") else 10
    return (source.stat().st_size * packing // 100 if source.exists() else 0), 50
