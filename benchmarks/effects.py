"""How often an effect's interval covers the truth, and its width beside the true model's.

python benchmarks/effects.py [simulations [design ...]]
"""

import sys
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

import leafwise

DESIGNS = (
    *("weak confounders", "mediator", "collider", "nonlinear", "blanks"),
    *("weights", "clusters", "no effect", "risk", "dose"),
)


def simulate(design: str, seed: int, rows: int = 1000) -> tuple[bool, float]:
    """Whether the interval covers, and its width over that of a regression on the true terms."""
    rng, truth = np.random.default_rng([seed, DESIGNS.index(design)]), 0.5 * (design != "no effect")
    z, options = rng.normal(size=(rows, 6)), {}
    group = np.arange(rows) // 10
    by_group = rng.normal(size=(2, rows // 10))[:, group] * (design == "clusters")
    terms = z[:, :2] if design != "weak confounders" else z / 4
    if design == "nonlinear":
        terms = np.column_stack([z[:, 0] ** 2 - 1, np.sin(1.5 * z[:, 1]), z[:, 0] * z[:, 1]]) * 0.7
    pull = 0.5 * terms.sum(axis=1) + by_group[0]
    t = pull + rng.normal(size=rows) if design == "dose" else 1.0 * (rng.logistic(size=rows) < pull)
    mediator = t + rng.normal(size=rows)
    y = truth * (mediator if design == "mediator" else t) + terms.sum(axis=1) + by_group[1]
    if design == "risk":
        population = np.random.default_rng(0).normal(0, 2**0.5, 10**6)
        truth = np.mean(expit(population + 0.5) - expit(population))
        y = 1.0 * (rng.logistic(size=rows) < y)
    else:
        y = y + rng.normal(size=rows)
    frame, later = pd.DataFrame(z).add_prefix("z").assign(t=t, y=y), ["y"]
    weights, fitting = np.ones(rows), {"cov_type": "HC1"}
    if design in ("mediator", "collider"):
        frame["m"], later = (
            mediator if design == "mediator" else t + y + rng.normal(size=rows),
            ["m", "y"],
        )
    if design == "blanks":
        frame["z0"] = frame.z0.mask(rng.random(rows) < 0.1 + 0.3 * (y > 0))
        frame["y"] = frame.y.mask(rng.random(rows) < 0.15 * t)
    if design == "weights":
        frame["w"] = weights = np.exp(0.5 * z[:, 2])
        frame["y"] = y = y + t * z[:, 2]
        truth, options = truth + 0.5, {"weights": "w"}  # the weights move the mean of z2 to 0.5
        terms = np.column_stack([terms, z[:, 2] - 0.5, t * (z[:, 2] - 0.5)])
    if design == "clusters":
        frame["g"], options = group, {"cluster": "g"}
        fitting = {"cov_type": "cluster", "cov_kwds": {"groups": group}}
    knowledge, settings = {"tiers": [["z*"], ["t"], later]}, {"effort": "fast"}
    result = leafwise.discover(frame, knowledge=knowledge, settings=settings, threads=1, **options)
    low, high = result.effect("t", "y", treated=1, control=0).interval
    oracle = sm.WLS(y, np.column_stack([t, np.ones(rows), terms]), weights).fit(**fitting)
    return low <= truth <= high, (high - low) / np.ptp(oracle.conf_int()[0])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for design in sys.argv[2:] or DESIGNS:
        found = [simulate(design, seed) for seed in range(int((sys.argv[1:] or [200])[0]))]
        print(
            "{:18} covers {:.1%}, width {:.2f}".format(design, *np.mean(found, axis=0)), flush=True
        )
