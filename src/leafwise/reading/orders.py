"""Labels whose words give their order."""

import re
from collections.abc import Sequence

_NEUTRAL = "neutral|neither.*|undecided|no opinion|uncertain"


def _two_sided(against: str, towards: str) -> list[str]:
    degrees = ["(?:strongly|extremely|completely|totally) ", "very ", "(?:mostly|moderately) ", ""]
    degrees += ["(?:somewhat|fairly|rather|tend to) ", "(?:slightly|a little) "]
    low, high = ([f"{degree}(?:{word})" for degree in degrees] for word in (against, towards))
    return [*low, _NEUTRAL, *reversed(high)]


# Each scale lists its steps from low to high, and each step its spellings.
_SCALES = [
    *(
        _two_sided(*poles)
        for poles in (
            ("disagree", "agree"),
            ("dissatisfied|unsatisfied", "satisfied"),
            ("unlikely", "likely"),
            ("unimportant", "important"),
            ("unhappy", "happy"),
            ("oppose|disapprove", "support|favou?r|approve"),
            ("difficult|hard", "easy"),
            ("negative", "positive"),
        )
    ),
    *(
        scale.split(",")
        for scale in (
            "never,almost never|hardly ever,rarely|seldom,occasionally,sometimes,"
            "often|frequently|regularly,very often|usually|most of the time,almost always,always",
            "never,yearly|annually,monthly,weekly,daily|every day",
            "very poor|very bad|terrible,poor|bad,fair|average|okay,good,very good,excellent",
            "none|no|absent,very low,low,medium|mid|middle|moderate|normal|average,high,very high",
            "none|no|absent|normal,minimal|very mild,mild|slight|light,moderate,severe|heavy,"
            "very severe|extreme|critical",
            "not at all,a little|slightly|a little bit,somewhat,moderately,quite a bit|quite,"
            "very|a lot|very much,extremely|a great deal|completely",
            "not at all,several days,more than half the days,nearly every day",
            "much worse,worse|declined,(?:about the )?same|no change|unchanged,better|improved,"
            "much better",
            "very small,small,medium,large,very large",
            "underweight,normal,overweight,obese",
            "none,primary,secondary,tertiary|higher|university",
            "i,ii,iii,iv,v,vi",
        )
    ),
]
_STEPS = [re.compile("|".join(f"({step})" for step in scale)) for scale in _SCALES]
_BELOW = r"<=?|≤|under|below|less than|up to"
_RANGE = re.compile(rf"(?:({_BELOW})|(>=?|≥|over|above|more than)|[(\[])? ?[$€£]?(\d[\d,]*\.?\d*)")


def worded_order(labels: Sequence[str]) -> list[int] | None:
    """The labels' places from low to high, if they are a standard scale or start with numbers."""
    words = [" ".join(re.split(r"[\s_]+", label.casefold())) for label in labels]
    for steps in _STEPS:
        if all(map(steps.fullmatch, words)):
            return _sorted([match.lastindex for match in map(steps.fullmatch, words) if match])
    if all(map(_RANGE.match, words)):
        return _sorted([_start(match) for match in map(_RANGE.match, words) if match])
    return None


def _start(match: re.Match[str]) -> tuple[float, int]:
    below, above, number = match.groups()
    interval = match.string.startswith(("(", "["))
    digits = number.split(",")[0] if interval else number.replace(",", "")
    return float(digits), bool(above) - bool(below)


def _sorted(keys: list) -> list[int] | None:
    return sorted(range(len(keys)), key=keys.__getitem__) if len(set(keys)) == len(keys) else None
