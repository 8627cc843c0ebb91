"""BiNOTEARS (Deng and Aragam): continuous structure learning with interactions of any order."""

from leafwise.learners.binotears.settings import BinotearsSettings
from leafwise.learners.interface import Fit, Learner, Problem


def learn(problem: Problem, settings: BinotearsSettings) -> Fit:
    from leafwise.learners.binotears.stages import Stages
    from leafwise.runtime.devices import one_torch_thread

    with one_torch_thread():
        return Stages(problem, settings).run()


LEARNER = Learner(BinotearsSettings, learn, max_variables=200, uses_torch=True)
