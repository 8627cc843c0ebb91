"""A method: `LEARNER` or `ORDER+LEARNER`, with its settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import SerializeAsAny, model_validator

from leafwise.errors import InputError, unknown_name
from leafwise.learners import LEARNERS, learner_named
from leafwise.learners.interface import LearnerSettings
from leafwise.ordering import ORDERS
from leafwise.settings import Device, Ordering, Settings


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
        order, plus, learner = str(name).rpartition("+")
        if learner not in LEARNERS or (plus and order not in ORDERS):
            valid = [*LEARNERS, *(f"{first}+{second}" for first in ORDERS for second in LEARNERS)]
            raise unknown_name("method", name, valid)
        device = options.pop("device", "auto")
        own = learner_named(learner).settings.parse(settings)
        ordering = Ordering.parse(options)
        return cls.parse({"name": name, "ordering": ordering, "settings": own, "device": device})

    @model_validator(mode="after")
    def _refuse_idle_training(self) -> "Method":
        if self.ordering.training != Ordering().training and self.ordering.estimator == "mlp":
            raise InputError("`training` settings are for the estimator `diffusion`.")
        return self
