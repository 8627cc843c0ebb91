"""Methods from elsewhere, and a user's own Snakefile."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from running import OWN_METHOD, add_own_script, metrics_of, run

from leafwise.graph.dag import from_parents
from leafwise.jobs.bodies.datasets import make_table, stored_inputs
from leafwise.jobs.bodies.scores import score, write_timing
from leafwise.jobs.planning.plan import Plan
from leafwise.jobs.processes.launch import workflow_root
from leafwise.simulate.obscuring import hide_variables
from leafwise.table.table import MISSING


def test_any_method_is_scored_and_a_bad_one_is_a_failed_row(tmp_path):
    folder = tmp_path / "it's $(touch oops) here"
    folder.mkdir()
    add_own_script(folder)
    faulty = {
        "crashes": ("cat {table} {edges} >/dev/null", "failed", "ended with status 1"),
        "silent": ("echo said # {table} {edges}", "failed", "did not write {edges}"),
        "stranger": ("printf 'source,target\\nX1,Y' >{edges} # {table}", "failed", "'Y'"),
        "slow": ("sleep 271; cp {table} {edges}", "timeout", "timeout of 2 s"),
    }
    methods = [{"label": label, "command": own[0], "timeout": 2} for label, own in faulty.items()]
    config = {
        "datasets": {"er": {"simulate": "er", "variables": 6, "concentration": 0.5, "hidden": 0}},
        "methods": ["search", "ges", "grasp", "fci", OWN_METHOD, *methods],
    }
    printed = run(folder, "--cores", "2", status=1, **config)
    rows = metrics_of(folder).set_index("variant")
    for label, (_, status, reason) in faulty.items():
        assert rows.status[label] == status and reason in rows.reason[label]
    assert (rows.skeleton_f1[:5] > 0.6).all() and rows.brier[:5].notna().all()
    assert "said" in next(folder.glob("results/**/silent-*/logs/command.log")).read_text()
    assert not list(tmp_path.rglob("oops")) and len(list(tmp_path.rglob("*-*/edges.csv"))) == 2
    assert ["sleep", "271"] not in [own.info["cmdline"] for own in psutil.process_iter(["cmdline"])]
    assert len(printed.splitlines()) < 45 and "5 of 9 fits finished" in printed

    (folder / "mine.py").write_text("import sys; open(sys.argv[2], 'w').write('source,target')")
    printed = run(folder, "--show-log", **{**config, "methods": [OWN_METHOD]})
    assert metrics_of(folder).f1.tolist() == [0] and "rule run_command:" in printed


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ("source,target\na,c\nb,c\nc,d", {"shd": 0, "class_shd": 0, "claims": 3, "brier": 0}),
        (
            "From;To\na;c\nc;a\n;\nc;d\nd;c",
            {"paper_shd": 1, "class_shd": 3, "claims": 0, "brier": 2},
        ),
        ("source,target\na,c\nc,d\nd,a", {"shd": 2, "class_shd": 2, "d_top": np.nan}),
        (
            "source,target,relation\na,d,causes\nd,c,causes\na,b,confounded\nb,c,open",
            {"shd": 3, "claim_precision": 0.5, "claim_recall": 0},
        ),
    ],
)
def test_the_metrics_of_a_plain_list(tmp_path, monkeypatch, edges, expected):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(np.random.default_rng(0).integers(0, 2, (99, 4)), columns=[*"abcd"]).to_csv(
        "t.csv", index=False
    )
    Path("truth.csv").write_text("source,target\na,c\nb,c\nc,d")
    config = {"datasets": {"t": {"path": "t.csv", "truth": "truth.csv"}}, "methods": [OWN_METHOD]}
    (fit,) = Plan(config, workflow_root()).runs.values()
    make_table(fit.instance)
    write_timing(fit, 1)
    Path(fit.edges).write_text(edges)
    score(fit)
    found = json.loads(Path(fit.scores).read_text())
    assert {name: found[name] for name in expected} == pytest.approx(expected, nan_ok=True)


def test_hidden_variables_and_blank_cells(tmp_path, monkeypatch):
    seen, dag = hide_variables(from_parents([(), (0,), (1,), (1,)]), 1, np.random.default_rng(0))
    assert seen == [0, 2, 3] and np.array_equal(dag, from_parents([(), (0,), (0,)]))
    monkeypatch.chdir(tmp_path)
    datasets = {"x": {"network": "child", "rows": 2000, "hidden": 0.1, "blank": 0.2}}
    (instance,) = Plan({"datasets": datasets}, workflow_root()).instances.values()
    make_table(instance)
    table, truth = stored_inputs(instance.folder)
    assert table.variables == len(truth) == 18 and table.rows == 2000
    assert (table.codes == MISSING).mean() == pytest.approx(0.2, abs=0.01)


def test_a_users_snakefile_adds_a_rule_and_a_key(tmp_path):
    shutil.copytree(workflow_root() / "examples/own-workflow", tmp_path, dirs_exist_ok=True)
    run(tmp_path, "--snakefile", "Snakefile")
    ranking = pd.read_csv(tmp_path / "ranking.csv")
    assert len(ranking) == 2 and ranking.class_shd[0] == metrics_of(tmp_path).class_shd.min()


def test_a_chosen_rate_of_jobs_is_kept(tmp_path):
    config = {"datasets": {"er": {"simulate": "er", "variables": 3, "replicates": 2}}}
    printed = run(
        tmp_path, "--max-jobs-per-timespan", "1/1s", "--show-log", methods=["pc"], **config
    )
    assert "Job rate limit reached" in printed
