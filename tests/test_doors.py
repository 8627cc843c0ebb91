import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from networks import survey

import leafwise

ROOT = Path(__file__).parents[1]


def test_the_command_equals_the_function(tmp_path, command):
    survey().assign(id=range(1500), age=[20, 40, 70] * 500).to_csv(tmp_path / "t.csv", index=False)
    flags = ["--seed", "3", "--set", "effort=fast", "--column", "age={bins: [30]}", "--drop", "e"]
    status, printed = command("discover", tmp_path / "t.csv", "-o", tmp_path / "out", *flags)
    assert status == 0 and "id: left out" in printed
    options = {"settings": {"effort": "fast"}, "columns": {"age": {"bins": [30]}}, "drop": ["e"]}
    direct, loaded = (
        leafwise.discover(tmp_path / "t.csv", seed=3, **options),
        leafwise.load(tmp_path / "out"),
    )
    assert loaded.edges.equals(direct.edges) and loaded.record == direct.record


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--method", "score+pcc"], "Did you mean 'score+pc'"),
        (["--method", "true+pc"], "true graph is known"),
        (["--measure", "gini"], "'variance', 'kl'"),
        (["--set", "efort=fast"], "Did you mean 'effort'"),
        (["--bootstrap", "-1"], "bootstrap: "),
        (["--threads", "0"], "threads: "),
        (["--knowledge", "absent.yaml"], "absent.yaml"),
        (["--weights", "w"], "Unknown column 'w'"),
    ],
)
def test_bad_settings_exit_with_status_2(flags, cause, tmp_path, command):
    survey(100).to_csv(tmp_path / "t.csv", index=False)
    status, printed = command("discover", tmp_path / "t.csv", "-o", tmp_path / "out", *flags)
    assert status == 2 and cause in printed


def test_the_hash_seed_does_not_matter_and_slow_libraries_stay_unloaded(tmp_path):
    """The script comes on standard input and has no __main__ guard, as in a notebook."""
    script = f"""import sys, leafwise
result = leafwise.discover({str(ROOT / "examples/survey.csv")!r}, bootstrap=4, threads=2)
result.save({str(tmp_path)!r})
print(result.edges.to_csv(), result.order)
assert not {{"torch", "pgmpy", "matplotlib", "snakemake"}} & set(sys.modules)"""
    printed = {
        subprocess.check_output(
            [sys.executable], input=script, text=True, env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(printed) == 1


def test_the_readmes_examples(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    readme = (ROOT / "README.md").read_text()
    lines = re.findall(r"^leafwise ((?:discover|effect) .*)", readme, re.MULTILINE)
    assert len(lines) >= 2
    for line in lines:
        assert command(*shlex.split(line, comments=True))[0] == 0
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL)), scope)
    assert ("smoking", "heart_disease") in scope["result"].to_networkx().edges
