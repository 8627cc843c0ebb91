import os
import shutil
import signal

import pandas as pd
import pytest
from networks import frame_of, random_network, sample, survey
from running import metrics_of, run, start, wait_for, written_at

import leafwise

pytestmark = pytest.mark.filterwarnings("ignore:the Discrete SCORE order")


def same_result(folder, report, direct):
    loaded = leafwise.load(folder / "results/reports" / report)
    return loaded.edges.equals(direct.edges) and loaded.order == direct.order


def test_it_equals_the_function_and_reruns_only_what_changed(tmp_path):
    path = tmp_path / "my 'survey' $(touch oops) {x}.csv"
    frame = survey().assign(id=range(1500))
    frame.loc[::9, "d"] = None
    frame.to_csv(path, index=False)
    (tmp_path / "true.csv").write_text("source,target\na,c\nb,c\nc,d\nd,e\n")
    knowledge = {"tiers": [["a", "b"], ["c"]]}
    datasets = {
        "mine": {"path": path.name, "truth": "true.csv", "knowledge": knowledge, "bootstrap": 22}
    }
    methods = ["search", "score+gam"]
    (tmp_path / "results/figures").mkdir(parents=True)
    (tmp_path / "results/figures/my own.txt").touch()
    run(tmp_path, "--cores", "2", datasets=datasets, methods=methods, seed=5)
    for method in methods:
        direct = leafwise.discover(path, method, seed=5, knowledge=knowledge, bootstrap=22)
        assert same_result(tmp_path, f"mine/{method}", direct)
    first = metrics_of(tmp_path).iloc[0]
    assert first[["dataset", "variables", "method", "status", "shd", "f1"]].tolist() == [
        "mine",
        5,
        "search",
        "ok",
        0,
        1,
    ]
    assert [len(written_at(tmp_path, f"{kind}-?.p*")) for kind in ("model", "scores", "leaf")] == [
        4,
        4,
        4,
    ]
    assert not (tmp_path / "oops").exists() and (tmp_path / "results/figures/my own.txt").exists()

    before = written_at(tmp_path, "*.parquet")
    assert "Nothing to be done" in run(tmp_path)
    shutil.rmtree(tmp_path / "results/figures")
    run(tmp_path, "figures")
    assert (
        written_at(tmp_path, "*.parquet") == before
        and (tmp_path / "results/figures/mine.pdf").exists()
    )

    # Other contents under an old date, and no record of the last run: still not stale.
    stamp = path.stat()
    frame.assign(e=survey(seed=1).e).to_csv(path, index=False)
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    shutil.rmtree(tmp_path / ".snakemake")
    run(tmp_path, "--config", "methods=[search]")
    assert metrics_of(tmp_path).shd.tolist() == [1]
    assert len(leafwise.load(tmp_path / "results/reports/mine/search").edges) == 3


def test_a_run_killed_again_and_again_goes_on_from_its_last_step(tmp_path):
    frame_of(sample(random_network(14, 1, degree=3), 4000)).to_csv(tmp_path / "t.csv", index=False)
    config = {"datasets": {"t": {"path": "t.csv"}}, "methods": ["score+gam"]}
    finished = {}
    for step, stop in (
        (2, lambda pid: os.kill(pid, signal.SIGKILL)),  # the scheduler alone, leaving its workers
        (6, lambda pid: os.killpg(pid, signal.SIGINT)),
        (10, lambda pid: os.killpg(pid, signal.SIGKILL)),
    ):
        process = start(tmp_path, "--cores", "1", **config)
        wait_for(lambda step=step: written_at(tmp_path, f"train-{step + 1}.log"), process)
        if step == 2:
            os.kill(process.pid, signal.SIGSTOP)
            other = tmp_path / "other"
            other.mkdir()
            assert "Another run is working" in run(other, "--directory", str(tmp_path), status=2)
        stop(process.pid)
        assert process.wait(60) != 0
        for kind in ("model", "leaf"):
            finished = (
                written_at(tmp_path, f"{kind}-{step}.p*")
                | written_at(tmp_path, f"{kind}-1.p*")
                | finished
            )
    run(tmp_path, "--cores", "1")
    assert len(finished) == 8 and finished.items() <= written_at(tmp_path, "*-*.p*").items()
    direct = leafwise.discover(tmp_path / "t.csv", "score+gam")
    assert same_result(tmp_path, "t/score+gam", direct)
    assert leafwise.load(tmp_path / "results/reports/t/score+gam").steps.randomness.equals(
        direct.steps.randomness
    )


def test_failures_become_rows_and_are_tried_again(tmp_path):
    (tmp_path / "bad.csv").write_text("a,b\n")
    datasets = {
        "er": {"simulate": "er", "variables": 30, "rows": 3000, "effects": "additive"},
        "bad": {"path": "bad.csv"},
    }
    slow = {"method": "gam", "timeout": 0.01, "datasets": ["er"]}
    printed = run(tmp_path, status=1, datasets=datasets, methods=["search", slow])
    rows = metrics_of(tmp_path)
    assert rows.status.tolist() == ["ok", "failed", "timeout"] and "no rows" in rows.reason[1]
    assert "1 of 3 fits finished" in printed and pd.isna(rows.shd[2])
    before = written_at(tmp_path, "edges.parquet")
    survey().to_csv(tmp_path / "bad.csv", index=False)
    run(tmp_path, datasets=datasets, methods=["search", {**slow, "timeout": 200}])
    assert metrics_of(tmp_path).status.tolist() == ["ok"] * 3
    assert before.items() <= written_at(tmp_path, "edges.parquet").items()


def test_a_bad_config_exits_with_status_2(tmp_path):
    printed = run(tmp_path, status=2, methods=["pcc"])
    assert "Did you mean 'pc'" in printed and "Traceback" not in printed
