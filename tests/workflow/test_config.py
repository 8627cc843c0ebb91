import http.server
import threading
from functools import partial
from pathlib import Path

import pytest
import yaml
from snakemake.iocontainers import Wildcards

from leafwise import InputError
from leafwise.jobs.bodies.datasets import download
from leafwise.jobs.planning.plan import Plan
from leafwise.jobs.planning.resources import Resources
from leafwise.jobs.processes.launch import workflow_root

ER = {"er": {"simulate": "er", "variables": 5}}


def plan(**config):
    return Plan({"datasets": ER, "methods": ["score+pc"], **config}, workflow_root())


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"method": ["pc"]}, "Did you mean 'methods'"),
        ({"methods": ["serach"]}, "Did you mean 'search'.*Valid: search, pc"),
        ({"methods": [{"method": "pc", "alfa": 0.1}]}, "Did you mean 'alpha'"),
        ({"methods": [{"method": "score+pc", "measure": "gini"}]}, "'variance', 'kl'"),
        ({"methods": ["pc", "pc"]}, "stands twice"),
        (
            {"datasets": {"x": {"simulate": "er", "variables": 5, "row": 9}}},
            "x: .*Did you mean 'rows'",
        ),
        ({"datasets": {"x": {"rows": 9, "network": "alarn"}}}, "Did you mean 'alarm'"),
        ({"datasets": {"x": {"path": "absent.csv"}}}, "Cannot read absent.csv"),
        ({"datasets": {"$(touch x)": ER["er"]}}, r"'\$\(touch x\)' becomes a folder"),
        ({"datasets": {"../up": ER["er"]}}, "becomes a folder"),
        ({"datasets": {"x": {"simulate": "er", "variables": 50, "rows": 10**9}}}, "the limit is"),
        ({"methods": [{"label": "x", "command": "cat {table}"}]}, "must read {table} and write"),
        ({"methods": [{"command": "cp {table} {edges}"}]}, "label: This setting is required"),
        ({"methods": ["gez"]}, "Did you mean 'ges'"),
        ({"datasets": {"x": {**ER["er"], "hidden": 1}}}, "hidden: .*less than 1"),
        ({"cluster": {"gpu": 0}}, "Did you mean 'gpus'"),
    ],
)
def test_faults_are_named(config, message):
    with pytest.raises(InputError, match=message):
        plan(**config)


def test_a_setting_moves_only_what_depends_on_it():
    def folders(**config):
        (only,) = plan(**config).runs.values()
        return only.instance.folder, only.order_folder, only.folder

    def moved(**config):
        return [old != new for old, new in zip(folders(), folders(**config), strict=True)]

    assert moved(threads=4, device="cpu", steps_per_job=3) == [False, False, False]
    assert moved(methods=[{"method": "score+pc", "alpha": 0.05}]) == [False, False, True]
    assert moved(measure="entropy") == [False, True, True]
    assert moved(datasets={"er": {**ER["er"], "rows": 99}}) == [True, True, True]


def test_resources_scale_with_the_table_and_grow_on_retry():
    def asked(rows, attempt=1, defaults=None, **config):
        own = plan(datasets={"x": {"simulate": "er", "variables": 100, "rows": rows}}, **config)
        needs, job = (
            Resources(own, lambda: True, defaults or {}),
            Wildcards(fromdict={"order": next(iter(own.orders)), "step": "1"}),
        )
        return (
            needs.mem_mb(job, attempt),
            needs.runtime(job, attempt),
            needs.gpu(job),
            needs.partition(job),
        )

    small, large = asked(1000), asked(10**6)
    assert large[0] > 3 * small[0] and large[1] > 3 * small[1] and large[2:] == (0, "")
    diffusion = [{"method": "score+pc", "estimator": "diffusion"}]
    assert asked(10_000, methods=diffusion)[2:] == (1, "gpu")
    assert asked(100, methods=diffusion, defaults={"slurm_partition": "mine"})[2:] == (0, "mine")
    assert asked(1000, attempt=2)[:2] == (2 * small[0], 2 * small[1])
    assert asked(10_000, methods=diffusion, cluster={"gpus": 0, "partition": "short"})[2:] == (
        0,
        "short",
    )


@pytest.mark.parametrize(
    "path", sorted(workflow_root().glob("workflow/configs/*.yaml")), ids=lambda path: path.stem
)
def test_packaged_configs_are_valid(path):
    assert len(Plan(yaml.safe_load(path.read_text()), workflow_root()).runs) > 100


def test_a_download_is_whole_or_absent(tmp_path):
    (tmp_path / "sachs.gz").write_bytes(b"cells")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        download(f"http://127.0.0.1:{server.server_port}/sachs.gz", str(tmp_path / "got/a"))
        with pytest.raises(InputError, match="give its `path`"):
            download(f"http://127.0.0.1:{server.server_port}/absent", str(tmp_path / "got/b"))
        server.shutdown()
    assert [Path(path).read_bytes() for path in (tmp_path / "got").iterdir()] == [b"cells"]


@pytest.mark.parametrize("name", ["cpu", "gpu"])
def test_conda_environments_have_the_pinned_versions(name):
    pinned = (
        (workflow_root() / "envs/constraints.txt").read_text().lower().replace("_", "-").split()
    )
    listed = yaml.safe_load((workflow_root() / f"envs/{name}.yaml").read_text())["dependencies"][
        -1
    ]["pip"]
    # Later builds of torch need a CUDA 13 driver.
    assert len(listed) > 10 and set(listed) - set(pinned) <= {"torch==2.10.0"}
