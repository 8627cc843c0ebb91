"""The default learner: Bayesian search over orders and parent sets."""

import math
import time
from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from leafwise.graph.interventions import fixed_arrows
from leafwise.learners.interface import Fit, Learner, Problem
from leafwise.runtime.progress import progress
from leafwise.settings import Settings
from leafwise.table.limits import MAX_COLUMNS


class SearchSettings(Settings):
    effort: Literal["fast", "default", "thorough"] = "default"
    score: Literal["adaptive", "bic", "bdeu"] = "adaptive"
    time_limit: PositiveFloat | None = None  # seconds, after which the best graph so far returns


def learn(problem: Problem, settings: SearchSettings) -> Fit:
    from leafwise.search.engine import EFFORTS, Search
    from leafwise.search.rivals import contested_arrows

    table, constraints = problem.table, problem.constraints
    deadline = time.monotonic() + (settings.time_limit or math.inf)
    rng = np.random.default_rng(problem.seed)
    search = Search(
        table, constraints, settings.score, rng, problem.threads, deadline, problem.start
    )
    if problem.order is not None:
        search.start_from_order(problem.order)
    with progress("Searching", 3) as advance:
        search.run(EFFORTS[settings.effort], advance)
    fixed = fixed_arrows(search.dag, constraints, table.intervened)
    fit = Fit(search.dag, contested=contested_arrows(search, fixed))
    if search.cut_short:
        fit.notes.append(
            f"Warning: the search stopped at its time limit of {settings.time_limit:g} s. "
            "This is the best graph found by then, and may lack edges."
        )
    return fit


LEARNER = Learner(SearchSettings, learn, MAX_COLUMNS, takes_design=True)
