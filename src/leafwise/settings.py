"""Typed settings, shared by the function, the command and the workflow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from leafwise.errors import InputError, unknown_name
from leafwise.tetrad import read_tetrad

Measure = Literal["variance", "kl", "entropy", "log-sum"]
Seed = Annotated[int, Field(ge=0)]


def read_yaml(path: str | Path, loader: Any = yaml.SafeLoader) -> dict[str, Any]:
    try:
        loaded = yaml.load(Path(path).read_bytes(), loader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    if not isinstance(loaded, dict):
        raise InputError(f"{path} must hold `key: value` lines.")
    return loaded


class Settings(BaseModel):
    """Immutable, and strict about keys."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _name_the_valid_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise unknown_name("setting", key, cls.model_fields)
        return given

    @classmethod
    def parse(cls, given: Any) -> Self:
        """Validate, with errors in plain words."""
        try:
            return cls.model_validate({} if given is None else given)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            cause = first.get("ctx", {}).get("error") or f"{first['msg']}, not {first['input']!r}."
            cause = "This setting is required." if first["type"] == "missing" else cause
            raise InputError(f"{place}: {cause}" if place else str(cause)) from None


class Knowledge(Settings):
    """Any name may be a pattern, such as `q*`."""

    tiers: list[list[str]] = []
    required: list[tuple[str, str]] = []
    forbidden: list[tuple[str, str]] = []
    unlinked: list[Annotated[list[str], Field(min_length=1)]] = []  # no edge within a group
    roots: list[str] = []  # no measured variable causes these
    randomised: list[str] = []  # nor does anything hidden
    outcomes: list[str] = []  # these cause nothing else

    @classmethod
    def load(cls, given: "Knowledge | Mapping[str, Any] | str | Path | None") -> "Knowledge":
        if not isinstance(given, str | Path):
            return cls.parse(given)
        if (entries := read_tetrad(Path(given))) is None:
            # Every scalar stays text: `no`, `on` and `007` can be column names.
            entries = read_yaml(given, yaml.BaseLoader)
        return cls.parse({key: own or [] for key, own in entries.items()})


class Column(Settings):
    """Overrides the audit for one column."""

    keep: bool = False  # every label is a level: no folding, binning, pooling, merging or dropping
    kind: Literal["unordered", "ordered", "number"] | None = None
    levels: list[str] | None = None  # all its labels, in order; implies keep
    bins: Annotated[int, Field(ge=2, le=100)] | list[float] | None = None  # how many, or the cuts
    blanks: list[str] = []  # further marks that mean missing
    not_blank: list[str] = []  # usual marks that are answers here; "" is the empty cell
    unrecorded: bool = False  # its blanks are values that exist, even if they follow a skip pattern

    @property
    def is_tailored(self) -> bool:
        return bool(self.keep or self.kind or self.levels or self.bins)


class Reading(Settings):
    """How a user's table becomes variables."""

    interventions: str | None = None
    weights: str | None = None
    counts: str | None = None
    cluster: str | None = None
    missing: Literal["impute", "drop", "level"] = "impute"
    blanks: list[str] = []  # further marks that mean missing, in every column
    keep_repeats: bool = False  # every row is independent evidence: no clusters are sought
    drop: list[str] = []
    columns: dict[str, Column] = {}
    header: bool | None = None  # recognised, unless given
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    encoding: str | None = None
    sheet: str | None = None


class Training(Settings):
    """The `diffusion` estimator's network and optimiser. A value left out comes from the preset."""

    preset: Literal["quick", "paper"] = "quick"
    epochs: PositiveInt | None = None
    width: PositiveInt | None = None
    learning_rate: PositiveFloat | None = None
    batch_size: PositiveInt | None = None


class Ordering(Settings):
    """Everything that a Discrete SCORE order depends on, the data aside."""

    measure: Measure = "kl"
    estimator: Literal["mlp", "diffusion"] = "mlp"
    training: Training = Training()


Device = Literal["auto", "cpu", "cuda"]
