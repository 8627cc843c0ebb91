"""Each variable as a few numeric columns, for the forms that are regressions.

A *term* is a set of one variable's columns, written as a bit mask. An unordered variable has one
term, its dummies. An ordered one also has a line and a parabola in its normal scores. A number has
these on two scales, its own and its normal scores, and curves of growing detail.

A column is stored as one value for each *grade*. The grades of a number are far finer than its
bins, and those of any other variable are its levels.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from leafwise.scoring.shape import marginal_shape
from leafwise.table.table import Table

MOST_TERMS = 7
_MOST_OF_ONE = 60  # columns: they must fit in a mask
_MOST_IN_ALL = 8000  # their correlations then take 512 MB
_MOST_POWERS = 12  # of an ordered variable's normal scores
_GRADES = 1024  # rounding to these loses about 1e-5 of a number's variance
_CURVES = (2, 5, 10)  # how many cosines join the two lines and the two parabolas
# A number whose ties hide more of its variance than this is no regression's child.
_MOST_BLUR = 0.05


class Basis(NamedTuple):
    grades: np.ndarray  # uint16 [variable, row]
    lookup: np.ndarray  # [first_entry[column] + grade]
    first_entry: np.ndarray  # [column]
    owner: np.ndarray  # [column]: its variable
    first_column: np.ndarray  # [variable + 1]
    terms: np.ndarray  # [variable, term]: as a parent, the fullest last; 0 for none
    readings: np.ndarray  # [variable, 2]: its terms as a child; 0 for none
    continuous: np.ndarray  # bool [variable]: each reading is one column of a number
    blur: np.ndarray  # [column]: the variance that ties hide, over the column's own
    shape: np.ndarray  # [column]: nats a row by which a Gaussian misdescribes it


class _Columns(NamedTuple):
    grades: np.ndarray  # [row]
    values: np.ndarray  # [column, grade]
    terms: list[int]
    readings: list[int]
    blur: tuple[float, ...] = ()  # of the first columns, if the variable is continuous
    shape: tuple[float, ...] = ()


def build_basis(table: Table, mass: np.ndarray) -> Basis:
    most = min(max(_MOST_IN_ALL // table.variables, 1), _MOST_OF_ONE)
    parts = [_columns_of(table, variable, mass, most) for variable in range(table.variables)]
    widths = [len(part.values) for part in parts]
    sizes = np.repeat([part.values.shape[1] for part in parts], widths).astype(np.int64)

    def padded(values: list[int] | tuple[float, ...], size: int) -> list[float]:
        return [*values, *[0] * size][:size]

    return Basis(
        grades=np.array([part.grades for part in parts], np.uint16),
        lookup=np.concatenate([part.values.ravel() for part in parts]).astype(float),
        first_entry=np.cumsum(sizes) - sizes,
        owner=np.repeat(np.arange(len(parts)), widths),
        first_column=np.cumsum([0, *widths]),
        terms=np.array([padded(part.terms, MOST_TERMS) for part in parts], np.int64),
        readings=np.array([padded(part.readings, 2) for part in parts], np.int64),
        continuous=np.array([bool(part.blur) for part in parts]),
        blur=np.array([x for p in parts for x in padded(p.blur, len(p.values))], float),
        shape=np.array([x for p in parts for x in padded(p.shape, len(p.values))], float),
    )


def normal_scores(totals: np.ndarray) -> np.ndarray:
    """The mean of a standard normal within each of the intervals that have these shares."""
    shares = (totals + 1e-9) / (totals + 1e-9).sum()
    cuts = ndtri(np.cumsum(shares)[:-1].clip(1e-15, 1 - 1e-15))
    density = np.concatenate([[0.0], np.exp(-(cuts**2) / 2) / np.sqrt(2 * np.pi), [0.0]])
    return (-np.diff(density) / shares).clip(-8, 8)


def level_contrasts(totals: np.ndarray, ranked: int) -> tuple[np.ndarray, int]:
    """[contrast, level], orthonormal under `totals`, and how many of the first make up a trend.

    The words come first, then the powers of the ranked levels' normal scores.
    """
    return _level_contrasts(tuple(totals.tolist()), ranked)


@lru_cache(maxsize=4096)
def _level_contrasts(marginal: tuple[float, ...], ranked: int) -> tuple[np.ndarray, int]:
    totals = np.array(marginal)
    present = np.flatnonzero(totals > 0)
    shares = totals[present] / totals.sum()
    in_order = present < ranked if (present < ranked).sum() > 2 else present == present[0]
    scores = np.zeros(len(present))
    scores[in_order] = normal_scores(shares[in_order])
    powers = [scores**power for power in range(1, min(in_order.sum(), _MOST_POWERS + 1))]
    words = np.eye(len(present))[~in_order]
    root = np.sqrt(shares)[:, None]
    spanning = np.column_stack([np.ones(len(present)), *words, *powers])
    contrasts = np.zeros((len(present) - 1, len(totals)))
    contrasts[:, present] = (np.linalg.qr(spanning * root, mode="complete")[0] / root).T[1:]
    return contrasts, len(words) + bool(powers)


def _columns_of(table: Table, variable: int, mass: np.ndarray, most: int) -> _Columns:
    scale, codes = table.scale(variable), table.codes[variable]
    totals = np.bincount(codes, mass, table.levels[variable])
    if scale.kind == "number" and np.count_nonzero(totals[: scale.ranked]) > 1:
        counted = table.asked(variable)
        found = _number(table.values[table.names[variable]], codes, mass, counted)
    elif np.count_nonzero(totals[: scale.ranked]) > 2:
        contrasts, trend = level_contrasts(totals, scale.ranked)
        line, parabola, every = (_first(size) for size in (trend, trend + 1, len(contrasts)))
        found = _Columns(codes, contrasts, [line, parabola, every], [line, every])
    else:
        # The commonest levels, and at least one is left over.
        levels = np.argsort(-totals, kind="stable")[: max(np.count_nonzero(totals) - 1, 1)]
        every = _first(len(levels))
        found = _Columns(codes, np.eye(len(totals))[levels], [every], [every])
    terms, readings = (
        [mask for mask in dict.fromkeys(mask & _first(most) for mask in masks) if mask]
        for masks in (found.terms, found.readings)
    )
    return found._replace(values=found.values[:most], terms=terms, readings=readings)


def _first(columns: int) -> int:
    return (1 << min(columns, _MOST_OF_ONE)) - 1


def _number(
    values: np.ndarray, codes: np.ndarray, mass: np.ndarray, counted: np.ndarray
) -> _Columns:
    """Columns: the two lines, the two parabolas, cosines of the rank, then any words' dummies."""
    numeric = np.isfinite(values)
    grades, totals, means = _grade(values[numeric], mass[numeric])
    shares, scores = totals / totals.sum(), normal_scores(totals)
    own = means - shares @ means
    own /= np.sqrt(shares @ own**2) or 1.0
    score_variance = max(shares @ scores**2, 1e-9)
    step = np.diff(own)[np.searchsorted(np.cumsum(shares)[:-2], 0.5)] if len(own) > 1 else 0.0
    lines, blur = [own, scores / np.sqrt(score_variance)], [step**2 / 12, 1 / score_variance - 1]
    shape = [marginal_shape(line, totals, hidden) for line, hidden in zip(lines, blur, strict=True)]
    if not shape[0]:  # it is Gaussian already, and a second scale would only add noise
        lines = lines[:1]
    rank = np.cumsum(shares) - shares / 2
    cosines = [np.cos(np.pi * (3 + k) * rank) for k in range(_CURVES[-1])]
    curves = np.array([*lines, *(line**2 for line in lines), *cosines])[: max(len(totals) - 1, 1)]

    words, word = np.unique(codes[~numeric], return_inverse=True)
    all_grades = np.empty(len(values), np.int64)
    all_grades[numeric], all_grades[~numeric] = grades, len(totals) + word
    columns = np.zeros((len(curves) + len(words), len(totals) + len(words)))
    columns[: len(curves), : len(totals)] = curves
    columns[len(curves) :, len(totals) :] = np.eye(len(words))
    dummies, count = _first(len(columns)) - _first(len(curves)), len(lines)
    straight = [1 << k for k in range(count)]
    terms = [mask for line in straight for mask in (line, line | line << count)]
    terms += [_first(2 * count + size) for size in _CURVES]
    terms = [mask & _first(len(curves)) | dummies for mask in terms]
    if blur[1] > _MOST_BLUR or not numeric[counted].all():
        return _Columns(all_grades, columns, terms, [straight[-1] | dummies])
    return _Columns(all_grades, columns, terms, straight, tuple(blur), tuple(shape))


def _grade(values: np.ndarray, mass: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each value's grade, and each grade's mass and mean. Grades are even in normal scores."""
    grades = np.unique(values, return_inverse=True)[1]
    if grades.max() >= _GRADES:
        scores = normal_scores(np.bincount(grades, mass))
        steps = np.rint((scores - scores.min()) / np.ptp(scores) * (_GRADES - 1))
        grades = np.unique(steps, return_inverse=True)[1][grades]
    totals = np.bincount(grades, mass) + 1e-12
    return grades, totals, np.bincount(grades, mass * (values - values.min())) / totals
