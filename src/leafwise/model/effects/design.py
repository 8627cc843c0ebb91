"""A table's variables as regressors, and its blanks filled several times over."""

from collections.abc import Iterator, Sequence

import numpy as np

from leafwise.table.table import MISSING, Table

_KNOTS = (0.05, 0.35, 0.65, 0.95)  # quantiles, for a restricted cubic spline
_MANY_STEPS = 8  # an ordered variable with more levels is a curve, and not a set of dummies
IMPUTATIONS = 10
_FIRST_SWEEPS, _SWEEPS_BETWEEN = 4, 2
_RIDGE = 1e-3
_LEAST_CHANCE = 0.005  # of the levels that a straight line rules out


class Regressors:
    """Each variable is a vector of cells: a number or a level, with NaN for a blank."""

    def __init__(self, table: Table) -> None:
        self.table, self.knots, self.cells = table, dict[int, np.ndarray](), dict[int, np.ndarray]()

    def cells_of(self, variable: int) -> np.ndarray:
        if variable not in self.cells:
            scale, codes = self.table.scale(variable), self.table.codes[variable]
            has_words = bool(((codes >= scale.ranked) & (codes != MISSING)).any())
            self.read_as(
                variable, not has_words and (scale.kind == "number" or scale.ranked > _MANY_STEPS)
            )
        return self.cells[variable]

    def read_as(self, variable: int, is_number: bool) -> None:
        codes = self.table.codes[variable]
        self.cells[variable] = cells = np.where(codes == MISSING, np.nan, codes)
        if is_number:
            if self.table.scale(variable).points:
                self.cells[variable] = cells = numbers_of(self.table, variable)
            self.knots[variable] = np.unique(np.nanquantile(cells, _KNOTS))

    def columns(self, variable: int, cells: np.ndarray | None = None) -> np.ndarray:
        """[row, column]. A number's first column is itself."""
        own = self.cells_of(variable)
        cells = own if cells is None else cells
        if variable not in self.knots:
            return (cells[:, None] == np.arange(1, self.table.levels[variable])).astype(float)
        if len(knots := self.knots[variable]) < 3:
            return cells[:, None].copy()
        cubes = ((cells[:, None] - knots) / np.ptp(knots)).clip(0) ** 3
        slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1]) * np.ptp(knots)
        return np.column_stack([cells, slopes[:, :-1] - slopes[:, -1:]])

    def completions(
        self, variables: Sequence[int], rng: np.random.Generator
    ) -> Iterator[dict[int, np.ndarray]]:
        """The variables' cells, once if none is blank, or else for each of several imputations.

        Each is regressed on all the others in turn, whatever the graph says, so that filling does
        not weaken an effect that the graph lacks.
        """
        cells = {variable: self.cells_of(variable).copy() for variable in variables}
        blanks = {v: rows for v, own in cells.items() if len(rows := np.flatnonzero(np.isnan(own)))}
        if not blanks:
            yield cells
            return
        for variable, rows in blanks.items():
            cells[variable][rows] = rng.choice(np.delete(cells[variable], rows), len(rows))
        blocks = [self.columns(variable, own) for variable, own in cells.items()]
        starts = np.cumsum([1, *(block.shape[1] for block in blocks)])
        design = np.asfortranarray(np.hstack([np.ones((len(self.table.counts), 1)), *blocks]))
        centre, spread = design.mean(axis=0), design.std(axis=0) + 1e-9
        centre[0], spread[0] = 0, 1
        design = (design - centre) / spread
        for sweep in range(1, _FIRST_SWEEPS + _SWEEPS_BETWEEN * (IMPUTATIONS - 1) + 1):
            # Random weights carry the doubt about the coefficients into the draws.
            root = np.sqrt(self.table.mass / self.table.counts * rng.gamma(self.table.counts))
            weighed = (design * root[:, None]).astype(np.float32)
            moments = (weighed.T @ weighed).astype(float) / (root @ root)
            for variable, rows in blanks.items():
                place = list(cells).index(variable)
                own = np.arange(starts[place], starts[place + 1])
                cells[variable][rows] = self._redraw(
                    variable, rows, design, moments, own, centre, spread, rng
                )
                block = self.columns(variable, cells[variable][rows])
                design[np.ix_(rows, own)] = (block - centre[own]) / spread[own]
            if sweep >= _FIRST_SWEEPS and (sweep - _FIRST_SWEEPS) % _SWEEPS_BETWEEN == 0:
                yield cells

    def _redraw(
        self,
        variable: int,
        rows: np.ndarray,
        design: np.ndarray,
        moments: np.ndarray,
        own: np.ndarray,
        centre: np.ndarray,
        spread: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        others, is_number = np.delete(np.arange(len(moments)), own), variable in self.knots
        own = own[:1] if is_number else own
        weights = np.zeros((len(moments), len(own)))
        system = moments[np.ix_(others, others)] + _RIDGE * np.eye(len(others))
        weights[others] = np.linalg.solve(system, moments[np.ix_(others, own)])
        expected = design[rows] @ weights * spread[own] + centre[own]
        if is_number:
            donors = rng.choice(np.flatnonzero(np.isfinite(self.cells[variable])), len(rows))
            residuals = (design[donors][:, own] - design[donors] @ weights) * spread[own]
            return (expected + residuals)[:, 0]
        chances = np.column_stack([1 - expected.sum(axis=1), expected]).clip(
            _LEAST_CHANCE / len(own)
        )
        below = chances.cumsum(axis=1)
        return (rng.random((len(rows), 1)) * below[:, -1:] > below).sum(axis=1)


def numbers_of(table: Table, variable: int) -> np.ndarray:
    """[row]: NaN for a blank or a word."""
    if (values := table.values.get(table.names[variable])) is not None:
        return values
    points = np.full(MISSING + 1, np.nan)
    points[: table.scale(variable).ranked] = table.scale(variable).points
    return points[table.codes[variable]]
