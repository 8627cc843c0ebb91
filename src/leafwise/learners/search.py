"""The default learner: Bayesian search over orders and parent sets."""

from typing import Literal

import numpy as np
from pydantic import PositiveFloat

from leafwise.learners.interface import Fit, Learner, LearnerSettings, Problem
from leafwise.runtime.progress import progress
from leafwise.table.limits import MAX_COLUMNS


class SearchSettings(LearnerSettings):
    effort: Literal["fast", "default", "thorough"] = "default"
    score: Literal["adaptive", "bic", "bdeu"] = "adaptive"
    time_limit: PositiveFloat | None = None  # seconds, after which the best graph so far returns


def learn(problem: Problem, settings: SearchSettings) -> Fit:
    from leafwise.scoring.score import Calibration, Score
    from leafwise.search.engine import EFFORTS, PHASES, Search
    from leafwise.search.rounds import Means

    means = Means(np.random.default_rng(problem.seed), problem.threads, problem.deadline)
    score = Score(problem.table, Calibration(settings.score))
    search = Search(score, problem.constraints, means, problem.start)
    with progress("Searching", PHASES) as advance:
        search.run(EFFORTS[settings.effort], problem.order, advance)
    fit = Fit(search.dag, search=search)
    if search.constraints is not problem.constraints:
        fit.notes.append(
            "Links that only the coarseness of ordered answers explains were left out."
        )
    return fit


LEARNER = Learner(SearchSettings, learn, MAX_COLUMNS, takes_design=True)
