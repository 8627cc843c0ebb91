"""What a variable's levels mean: whether they have an order, and the numbers behind them."""

from typing import Literal, NamedTuple

Kind = Literal["unordered", "ordered", "number"]


class Scale(NamedTuple):
    """The first `ranked` levels are in order. Any later ones are words, such as `refused`."""

    kind: Kind = "unordered"
    ranked: int = 0
    points: tuple[float, ...] = ()  # each ranked level's number or, for a bin, its largest
    is_date: bool = False  # the numbers are seconds since 1970
