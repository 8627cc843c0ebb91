"""Writes the simulated survey beside this file. It has the usual flaws of a real one."""

from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(7)
people = 2000


def happens(log_odds: np.ndarray) -> np.ndarray:
    return rng.random(people) < 1 / (1 + np.exp(-log_odds))


def answer(flags: np.ndarray, no: str = "no", yes: str = "yes") -> np.ndarray:
    return np.where(flags, yes, no).astype(object)


age = rng.integers(18, 80, people)
male, degree = happens(0), happens(-0.3)
smokes = happens(-0.2 + 1.3 * male - 1.7 * degree)
exercises = happens(-1 + 1.8 * degree)
overweight = happens(0.8 - 1.9 * exercises)
hypertension = happens(-2.3 + 1.8 * overweight + 0.055 * (age - 30))
coughs = happens(-2 + 2.8 * smokes)
heart_disease = happens(-2.8 + 1.8 * smokes + 2.0 * hypertension)

survey = pd.DataFrame(
    {
        "id": np.arange(1, people + 1),
        "age": age,
        "sex": answer(male, "female", "male"),
        "education": answer(degree, "school", "degree"),
        "smoking": answer(smokes),
        "exercise": answer(exercises, "rarely", "weekly"),
        "overweight": answer(overweight),
        "hypertension": answer(hypertension),
        "cough": answer(coughs),
        "heart_disease": answer(heart_disease),
    }
)
survey.loc[smokes & (rng.random(people) < 0.1), "smoking"] = "Yes"
survey.loc[rng.random(people) < 0.08, "exercise"] = ""
survey.loc[rng.random(people) < 0.05, "overweight"] = "NA"
survey.to_csv(Path(__file__).with_name("survey.csv"), index=False)
