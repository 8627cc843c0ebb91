"""A method: `LEARNER` or `ORDER+LEARNER`, with its settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import SerializeAsAny, ValidationInfo, field_validator, model_validator

from leafwise.errors import InputError, unknown_name
from leafwise.learners import LEARNERS, learner_named
from leafwise.learners.interface import LearnerSettings
from leafwise.ordering import ORDERS
from leafwise.settings import Device, Ordering, Settings


def method_names() -> list[str]:
    return [*LEARNERS, *(f"{order}+{learner}" for order in ORDERS for learner in LEARNERS)]


def _settings_of(name: str) -> type[LearnerSettings]:
    return learner_named(name.rpartition("+")[2]).settings


class Method(Settings):
    name: str
    ordering: Ordering = Ordering()
    settings: SerializeAsAny[LearnerSettings]  # the learner's own
    device: Device = "auto"

    @property
    def order(self) -> str:
        """Empty if the learner works alone."""
        return self.name.rpartition("+")[0]

    @property
    def learner(self) -> str:
        return self.name.rpartition("+")[2]

    @classmethod
    def build(
        cls, name: str, settings: Settings | Mapping[str, Any] | None = None, **options: Any
    ) -> "Method":
        """`options` are the device and the fields of `Ordering`."""
        if name not in method_names():
            raise unknown_name("method", name, method_names())
        device = options.pop("device", "auto")
        own = _settings_of(name).parse(settings)
        ordering = Ordering.parse(options)
        return cls.parse({"name": name, "ordering": ordering, "settings": own, "device": device})

    @field_validator("settings", mode="before")
    @classmethod
    def _as_the_learners_own(cls, given: Any, fields: ValidationInfo) -> LearnerSettings:
        return _settings_of(fields.data["name"]).parse(given)

    @model_validator(mode="after")
    def _refuse_idle_training(self) -> "Method":
        if self.ordering.training != Ordering().training and self.ordering.estimator == "mlp":
            raise InputError("`training` settings are for the estimator `diffusion`.")
        return self
