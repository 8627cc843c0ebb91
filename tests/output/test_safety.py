"""Interrupted saves, and damaged folders."""

import itertools
import os
import sys

import numpy as np
import pandas as pd
import pytest
from networks import survey

import leafwise
from leafwise.output import replacing
from leafwise.table.store import table_digest


@pytest.fixture(scope="module")
def results():
    with_blanks = survey(seed=1).add_prefix("new_").mask(np.eye(1500, 5, dtype=bool))
    return leafwise.discover(with_blanks, threads=1), leafwise.discover(survey(), threads=1)


def identity(result):
    tables = table_digest(result.table), table_digest(result.filled)
    return (
        tables,
        result.edges.to_json(),
        result.probabilities.to_json(),
        result.order,
        result.notes,
    )


def save_until(result, folder, lines, stop):
    """Stops at that line of the code that moves files. Returns whether it got so far."""
    counter = itertools.count()

    def trace(frame, event, _):
        if frame.f_code.co_filename != replacing.__file__:
            return None
        if event == "line" and next(counter) == lines:
            stop()
        return trace

    if not (child := os.fork()):
        sys.settrace(trace)
        try:
            result.save(folder, report=False)
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] != 0


def interrupt():
    raise KeyboardInterrupt


@pytest.mark.parametrize("stop", [lambda: os._exit(9), interrupt], ids=["killed", "interrupted"])
def test_an_interrupted_save_loses_nothing_and_leaves_no_rows(results, tmp_path, stop):
    old, new = results
    (tmp_path / "mine.txt").write_text("kept")
    old.save(tmp_path, report=False)
    clean, found = sorted(tmp_path.rglob("*")), []
    for lines in itertools.count(0, 7):
        if not save_until(new, tmp_path, lines, stop):
            break
        found.append([identity(old), identity(new)].index(identity(leafwise.load(tmp_path))))
        old.save(tmp_path, report=False)
        assert sorted(tmp_path.rglob("*")) == clean
    assert len(found) >= 50 and found == sorted(found) and set(found) == {0, 1}
    assert not (tmp_path / "data/filled.parquet").exists()


def test_a_flipped_bit_is_harmless_or_refused_by_the_files_name(results, tmp_path):
    results[0].save(tmp_path, report=False)
    rng, files = np.random.default_rng(0), [tmp_path / "result.json", *tmp_path.glob("data/*")]
    refused = 0
    for path in [*files * 20, *files[:1] * 100]:
        whole = path.read_bytes()
        damaged = bytearray(whole)
        damaged[rng.integers(len(whole))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            loaded = leafwise.load(tmp_path)
            assert identity(loaded) == identity(results[0]) and loaded.record == results[0].record
        except leafwise.InputError as error:
            refused += 1
            assert path.name in str(error)
        path.write_bytes(whole)
    assert refused > 200


def test_an_unwritable_folder_is_refused_before_the_table_is_read(command, tmp_path):
    pd.DataFrame().to_csv(tmp_path / "file")
    for folder, cause in (("/proc/out", "Cannot write"), (tmp_path / "file/out", "is a file")):
        status, printed = command("discover", "absent.csv", "-o", folder)
        assert status == 2 and cause in printed
