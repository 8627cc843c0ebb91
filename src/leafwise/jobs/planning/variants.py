"""The entries under `methods` in a config: leafwise's own, causal-learn's, or any command."""

import re
from collections.abc import Mapping
from typing import Any, Literal, get_args

from pydantic import PositiveFloat, field_validator

from leafwise.errors import InputError, unknown_name
from leafwise.learners import learner_named
from leafwise.settings import Ordering, Seed, Settings
from leafwise.study.method import Method, method_names

Peer = Literal["ges", "grasp", "fci"]
PLACEHOLDER = re.compile(r"\{(table|edges|probabilities|seed|threads)\}")
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.+-]*"


def check_name(name: str, kind: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise InputError(
            f"The {kind} {name!r} becomes a folder's name, so it must start with a letter or "
            "digit and have only those and _ . + -"
        )
    return name


class _Entry(Settings):
    label: str  # in metrics, figures and paths
    seed: Seed | None = None
    timeout: PositiveFloat | None = None
    datasets: list[str] | None = None  # only on these

    @field_validator("label")
    @classmethod
    def _check_label(cls, label: str) -> str:
        return check_name(label, "label")


class Own(_Entry):
    method: Method


class CausalLearn(_Entry):
    method: Peer


class Command(_Entry):
    command: str

    @field_validator("command")
    @classmethod
    def _check_placeholders(cls, command: str) -> str:
        if not {"table", "edges"} <= set(PLACEHOLDER.findall(command)):
            raise InputError("A command must read {table} and write {edges}.")
        return command


Variant = Own | CausalLearn | Command


def variant_of(entry: Any, defaults: Mapping[str, Any]) -> Variant:
    given = dict(entry) if isinstance(entry, Mapping) else {"method": entry}
    if "command" in given:
        return Command.parse(given)
    if "method" not in given:
        raise InputError(f"The entry {entry} needs the key `method` or `command`.")
    name = given.pop("method")
    common = {key: given.pop(key) for key in _Entry.model_fields if key in given}
    common.setdefault("label", _label(name, given, common.get("seed")))
    if name in get_args(Peer):
        return CausalLearn.parse({"method": name, **common, **given})
    if name not in method_names():
        raise unknown_name("method", name, [*method_names(), *get_args(Peer)])
    shared = {key: given.pop(key) for key in (*Ordering.model_fields, "device") if key in given}
    learner = learner_named(Method.build(name).learner).settings
    for key in given.keys() - learner.model_fields.keys():
        valid = [*Own.model_fields, *Ordering.model_fields, "device", *learner.model_fields]
        raise unknown_name(f"setting of {name}", key, valid)
    return Own.parse({"method": Method.build(name, given, **{**defaults, **shared}), **common})


def _label(name: Any, settings: Mapping[str, Any], seed: int | None) -> str:
    details = {**settings, **settings.get("training", {}), "seed": seed}
    told = {key: own for key, own in details.items() if key not in ("training", "device")}
    return "_".join([str(name), *(f"{key}-{own}" for key, own in told.items() if own is not None)])
