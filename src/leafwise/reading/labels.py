"""Text labels: what counts as blank, and which spellings are one word."""

import re
import string
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

BLANKS = (
    *("", "?", ".", "NA", "na", "N/A", "n/a", "N/a", "#N/A", "<NA>"),
    *("NaN", "nan", "Nan", "NAN", "NaT", "NULL", "null"),
)
# Also blank: spreadsheet errors, Stata's .a to .z, the word itself, and dashes.
_OTHER_BLANKS = re.compile(r"#[A-Z/0]+[!?]|\.[a-z]|(?i:\(?missing\)?)|[-–—]+")
# Phrases that can only mean that no answer was given, and words that could be one
NO_ANSWER = re.compile(
    r"(?i)(i )?((would )?(prefer|rather) not to (say|answer|disclose|state)|rather not say).*"
    r"|(refused?|declined?) to (say|answer|state)|no answer|not (answered|stated|recorded|reported)"
)
MAYBE_NO_ANSWER = re.compile(
    r"(?i)refus(ed|al)|(i )?do(n.?t| not) know|dk|unknown|not known|skipped|not ascertained"
)
NOT_APPLICABLE = re.compile(r"(?i)not (applicable|asked)|inapplicable|does not apply")
_MOST_OPTIONS = 30  # of one question; more are typed answers
_ADDED = re.compile(r"\(+(empty|not asked|missing|other)\)+")
# Short labels whose case carries no meaning. Any other may be an allele or a symbol.
_SHORT_WORDS = {"no", "ok", "ja", "si", "on", "up", "us", "uk", "hi", "lo"}
_LETTER_ANSWERS = ({"y", "n"}, {"m", "f"}, {"t", "f"}, {"j", "n"})
_OPPOSITES = (
    ({"yes", "y", "true", "t", "1"}, {"no", "n", "false", "f", "0"}),
    ({"male", "m", "man"}, {"female", "f", "woman"}),
)


def find_blanks(labels: np.ndarray) -> np.ndarray:
    usual, signs = set(BLANKS), len(labels) < 20 and "+" in labels  # beside +, a dash is a result
    if len(labels) > 20 or "**" not in labels:  # beside more stars, one is a rating
        usual.add("*")
    return np.array(
        [
            label in usual
            or (bool(_OTHER_BLANKS.fullmatch(label)) and not (signs and "-" in label))
            for label in labels
        ],
        bool,
    )


def is_aside(label: str) -> bool:
    """Whether it stands outside the question's own answers."""
    return any(own.fullmatch(label) for own in (NO_ANSWER, MAYBE_NO_ANSWER, NOT_APPLICABLE, _ADDED))


def are_choices(labels: np.ndarray) -> bool:
    """Lists of the options chosen, where none of the options is "none"."""
    if not 1 < len(labels) < 1000:
        return False
    lists = [[part.strip().lower() for part in re.split("[;,|]", label)] for label in labels]
    options = {own[0] for own in lists if len(own) == 1 and own[0][:1].isalpha()}
    combined = [options.issuperset(own) for own in lists if len(own) > 1]
    several = any(combined) and len(options) <= _MOST_OPTIONS
    return several and not any(option.startswith("none") for option in options)


def synonyms(labels: np.ndarray) -> list[list[int]]:
    """The ways in which one column says yes and no, or male and female, as merged files do."""
    words = [label.casefold().removesuffix(".0") for label in labels]
    for sides in _OPPOSITES:
        groups = [[k for k, word in enumerate(words) if word in side] for side in sides]
        others = set(words).difference(*sides)
        # Beside other letters or numbers, `n` and `1` may mean something else.
        plain = all(len(word) > 2 and not word[0].isdigit() for word in others)
        if plain and all(groups) and any(len(word) > 1 for word in set(words) - others):
            return [group for group in groups if len({words[k] for k in group}) > 1]
    return []


def spelling_groups(labels: Sequence[str]) -> tuple[list[list[int]], list[list[int]]]:
    """The labels grouped into levels, and the groups that differ only in case but stay apart."""
    alike = defaultdict(list)
    for place, label in enumerate(labels):
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
        alike[plain.removesuffix(".") or plain].append(place)
    answers = any(alike.keys() >= pair for pair in _LETTER_ANSWERS) and len(alike) <= 3
    levels, apart = [], []
    for word, places in alike.items():
        if len(places) == 1 or _is_word(word) or (answers and len(word) == 1):
            levels.append(places)
        else:
            levels += [[place] for place in places]
            apart.append(places)
    return levels, apart


def _is_word(label: str) -> bool:
    """False for genotypes (aa, aabb, a/a), haplotypes (abc) and short symbols."""
    return label in _SHORT_WORDS or any(
        len(token) > 2
        and not re.fullmatch(r"(?:(.)\1+)+", token)
        and token not in string.ascii_lowercase
        for token in re.findall(r"[^\W\d_]+", label)
    )


def natural_key(label: str) -> tuple[list[str | float], str]:
    """Sorts `2 years` before `10 years`."""
    parts = re.split(r"([0-9]+)", label.casefold())
    return [float(part) if place % 2 else part for place, part in enumerate(parts)], label
