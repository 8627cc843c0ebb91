"""The workflow's configuration."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from leafwise.errors import InputError, unknown_name
from leafwise.jobs.planning.variants import Variant, check_name, variant_of
from leafwise.settings import Device, Knowledge, Measure, Reading, Seed, Settings

Share = Annotated[float, Field(ge=0, lt=1)]
Sizes = Annotated[
    list[Annotated[int, Field(ge=2)]],
    BeforeValidator(lambda sizes: sizes if isinstance(sizes, list) else [sizes]),
    Field(min_length=1),
]


class Dataset(Settings):
    knowledge: Knowledge | str | None = None  # or the path of a YAML file

    def cells(self) -> Sequence[tuple[int | None, int]]:
        """Each number of variables, if the config tells it, with its number of replicates."""
        return [(None, 1)]

    def seen(self, variables: int) -> int:
        return variables

    @property
    def judges_certainty(self) -> bool:
        """Whether claims and probabilities are scored, which takes the steps after the search."""
        return True


class Sampled(Dataset):
    rows: PositiveInt = 10_000
    hidden: Share | None = None  # of the variables
    blank: Share | None = None  # of the cells, completely at random

    def seen(self, variables: int) -> int:
        return max(variables - round((self.hidden or 0) * variables), 2)

    @property
    def judges_certainty(self) -> bool:
        return self.hidden is not None or self.blank is not None


class Simulated(Sampled):
    simulate: Literal["er", "sf"]
    variables: Sizes
    replicates: PositiveInt | list[PositiveInt] = 1  # or one number for each size
    degree: PositiveFloat = 2
    levels: tuple[Annotated[int, Field(ge=2)], Annotated[int, Field(le=250)]] = (3, 6)
    concentration: PositiveFloat | None = None
    effects: Literal["additive", "second-order", "highest-order"] | None = None  # logistic

    @model_validator(mode="after")
    def _check_tables(self) -> Self:
        if self.levels[0] > self.levels[1]:
            raise InputError("`levels` is [fewest, most].")
        unused = {"concentration"} if self.effects == "additive" else {"concentration", "levels"}
        if self.effects and (given := sorted(unused & self.model_fields_set)):
            raise InputError(f"`effects: {self.effects}` takes no `{given[0]}`.")
        if isinstance(self.replicates, list) and len(self.replicates) != len(self.variables):
            raise InputError("`replicates` is one number, or a list as long as `variables`.")
        return self

    def cells(self) -> Sequence[tuple[int | None, int]]:
        each = self.replicates
        counts = each if isinstance(each, list) else [each] * len(self.variables)
        return list(zip(self.variables, counts, strict=True))


class Known(Sampled):
    network: str
    replicates: PositiveInt = 1

    def cells(self) -> Sequence[tuple[int | None, int]]:
        return [(None, self.replicates)]


class EffectRequest(Settings):
    treatment: str
    outcome: str
    treated: str | bool | None = None
    control: str | bool | None = None
    event: str | bool | None = None
    adjust: list[str] | None = None


class Observed(Dataset, Reading):
    path: str | None = None
    download: Literal["sachs"] | None = None
    truth: str | None = None
    bootstrap: NonNegativeInt = 0
    report: bool = True
    effects: list[EffectRequest] = []

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.path is None and self.download is None:
            raise InputError("A dataset needs one of `simulate`, `network`, `path` or `download`.")
        return self

    @property
    def reading(self) -> Reading:
        return Reading.parse(self.model_dump(include=set(Reading.model_fields)))


class Cluster(Settings):
    account: str | None = None
    partition: str | None = None  # the cluster's default, unless given
    gpu_partition: str = "gpu"
    gpus: Literal[0, 1] = 1


class Config(Settings):
    datasets: dict[str, Simulated | Known | Observed]
    methods: list[Variant]
    seed: Seed = 0
    measure: Measure = "kl"
    device: Device = "auto"
    threads: PositiveInt = 1
    steps_per_job: PositiveInt | None = None
    cluster: Cluster = Cluster()
    results: str = "results"
    only: list[str] = []  # run just these datasets

    @field_validator("datasets", mode="before")
    @classmethod
    def _by_kind(cls, datasets: Any) -> Any:
        if not isinstance(datasets, Mapping) or not datasets:
            raise InputError("Give at least one dataset, as `name: {path: table.csv}`.")
        parsed = {}
        for name, given in datasets.items():
            keys = given if isinstance(given, Mapping) else {}
            kind = Simulated if "simulate" in keys else Known if "network" in keys else Observed
            try:
                parsed[check_name(str(name), "dataset")] = kind.parse(given)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
        return parsed

    @model_validator(mode="before")
    @classmethod
    def _build_methods(cls, given: Any) -> Any:
        entries = given.get("methods")
        if not isinstance(entries, list) or not entries:
            raise InputError("methods: Give a list of at least one method, as `[search]`.")
        defaults = {key: given[key] for key in ("measure", "device") if key in given}
        return {**given, "methods": [variant_of(entry, defaults) for entry in entries]}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if not re.fullmatch(r"[\w./+-]+", self.results):
            raise InputError(
                f"results: {self.results!r} may have only letters, digits and _ . / + -"
            )
        labels = [variant.label for variant in self.methods]
        for variant in self.methods:
            if labels.count(variant.label) > 1:
                raise InputError(f"methods: {variant.label} stands twice; give one a `label`.")
        named = {*self.only, *(name for variant in self.methods for name in variant.datasets or ())}
        for name in sorted(named - self.datasets.keys()):
            raise unknown_name("dataset", name, self.datasets)
        return self
