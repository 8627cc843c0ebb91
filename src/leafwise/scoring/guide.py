"""Quick stand-ins for the score, which compiled loops use to propose families.

The table form is a lower bound on the score. Least squares is only an estimate. Neither is ever
reported, nor decides between two graphs.
"""

from typing import NamedTuple

import numpy as np

from leafwise.counting.sample import Child, Sample
from leafwise.runtime.compiled import kernel
from leafwise.scoring.dirichlet import COMPONENTS, Prior
from leafwise.scoring.least_squares import guide_scores
from leafwise.scoring.moments import Moments
from leafwise.scoring.table_form import extension_scores


class Guide(NamedTuple):
    by_least_squares: bool
    sample: Sample
    child: Child
    prior: Prior
    moments: Moments
    prices: np.ndarray  # [variable]: what each costs as a parent
    offset: float  # puts a table of fewer rows on the scale of the whole


@kernel
def guided(guide: Guide, base: np.ndarray, extras: np.ndarray) -> np.ndarray:
    """[extra]: the guide's score of base + extra, less the parents' prices."""
    child = guide.child
    if guide.by_least_squares:
        scores = guide_scores(guide.moments, child.variable, child.individuals, base, extras)
    else:
        room = np.empty(COMPONENTS)
        scores = extension_scores(guide.sample, child, guide.prior, base, extras, room)
    price = -guide.offset
    for parent in base:
        price += guide.prices[parent]
    for place, extra in enumerate(extras):
        scores[place] -= price + guide.prices[extra]
    return scores
