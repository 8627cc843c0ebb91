"""The prior over graphs, which is kept apart from the likelihood of a family."""

import math
from typing import NamedTuple

# Among the many parent sets of a wide table, some chance one would beat having none.
_MOST_ROOT_BONUS = 1.5
_WIDE = 20  # variables, from which the whole bonus is given


class StructurePrior(NamedTuple):
    """log P(parents) = −price × their number, plus a bonus if there are none."""

    price: float = 0.0
    root_bonus: float = 0.0

    @classmethod
    def of(cls, variables: int, score: str = "adaptive") -> "StructurePrior":
        """Each variable expects about one parent. The classical scores have a flat prior."""
        if score != "adaptive":
            return cls()
        others = max(variables - 1, 1)
        return cls(math.log(others), _MOST_ROOT_BONUS * min((others - 1) / (_WIDE - 2), 1))

    def log_odds(self, parents: int) -> float:
        return -self.price * parents if parents else self.root_bonus
