"""The requested effects as forest plots. Only those with one unit share an axis."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leafwise.output.page.axis import Axis

_WARNING = re.compile(r"Warning: (.*?\.)(?= [A-Z]|$)")  # its first sentence


class Forest(NamedTuple):
    outcome: str
    event: str  # empty for a mean
    axis: Axis
    rows: list[dict[Any, Any]]


def forests(effects: pd.DataFrame | None) -> list[Forest]:
    if effects is None:
        return []
    plots = []
    for (outcome, event), own in effects.groupby(["outcome", "event"], sort=False):
        numbers = np.append(own[["estimate", "low", "high"]], 0)
        numbers = numbers[np.isfinite(numbers)]
        rows = own.assign(warnings=own.notes.map(_WARNING.findall)).to_dict("records")
        plots.append(Forest(outcome, event, Axis.covering(numbers.min(), numbers.max()), rows))
    return plots
