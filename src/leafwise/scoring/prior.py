"""The prior over graphs, which is kept apart from the likelihood of a family."""

import math
from typing import NamedTuple

# Among the many parent sets of a wide table, some chance one would beat having none.
_MOST_ROOT_BONUS = 1.5
_WIDE = 20  # variables, from which the whole bonus is given
_FIRST_GRAPHS_LUCK = 0.5  # nats: a chance edge in it has lowered its own price


class StructurePrior(NamedTuple):
    """log P(parents) = −price × their number, plus a bonus if there are none."""

    price: float = 0.0
    root_bonus: float = 0.0

    @classmethod
    def of(cls, variables: int, edges: int | None = None) -> "StructurePrior":
        """Each variable expects about one parent, or fewer if a first graph had few `edges`."""
        others, pairs = max(variables - 1, 1), math.comb(variables, 2)
        price = math.log(others)
        if edges is not None:
            price = max(price, math.log((pairs - edges + 1) / (edges + 1)) + _FIRST_GRAPHS_LUCK)
        return cls(price, _MOST_ROOT_BONUS * min((others - 1) / (_WIDE - 2), 1))

    def log_odds(self, parents: int) -> float:
        return -self.price * parents if parents else self.root_bonus
