"""The jobs that make a table: simulate, sample a known network, download or read a file."""

import json
import shutil
import urllib.request
import zlib
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import edges_of, matrix_of
from leafwise.jobs.bodies.edge_lists import read_truth
from leafwise.jobs.planning.config import Known, Observed, Sampled, Simulated
from leafwise.jobs.planning.plan import Instance
from leafwise.reading.load import load_table
from leafwise.runtime.atomic import atomically, write_text
from leafwise.runtime.provenance import file_digest
from leafwise.simulate.graphs import GRAPHS
from leafwise.simulate.known import known_network
from leafwise.simulate.mechanisms import additive_network, binary_network, categorical_network
from leafwise.simulate.network import Network
from leafwise.simulate.obscuring import blank_cells, hide_variables
from leafwise.table.limits import check_size
from leafwise.table.store import read_frame, read_table, write_frame, write_table
from leafwise.table.table import Table

SACHS_ADDRESS = "https://www.bnlearn.com/book-crc/code/sachs.interventional.txt.gz"


def download(address: str, path: str) -> None:
    try:
        with (
            urllib.request.urlopen(address, timeout=60) as response,
            atomically(path) as partial,
            partial.open("wb") as file,
        ):
            shutil.copyfileobj(response, file)
    except OSError as error:
        raise InputError(
            f"Cannot download {address} ({error}). Fetch it elsewhere, and give its `path`."
        ) from None


def make_table(instance: Instance) -> None:
    spec, folder = instance.spec, Path(instance.folder)
    if isinstance(spec, Observed):
        table = load_table(str(instance.source), spec.reading)
        truth = read_truth(spec.truth, table.names) if spec.truth else None
        if spec.download == "sachs" and truth is None:
            network = known_network("sachs")
            truth = (
                network.dag_over(table.names) if set(network.names) == set(table.names) else None
            )
    else:
        network, table = sample(instance, spec)
        table, truth = obscure(table, network.dag_over(table.names), spec, instance)
    for path, digest in instance.digests.items():
        if file_digest(path) != digest:
            raise InputError(f"{path} changed during the run. Run again.")
    edges = [] if truth is None else [(table.names[a], table.names[b]) for a, b in edges_of(truth)]
    frame = pd.DataFrame(edges, columns=["source", "target"], dtype="str")
    write_frame(folder / "truth.parquet", frame, known=truth is not None)
    write_text(
        folder / "shape.json", json.dumps({"rows": len(table.counts), "variables": table.variables})
    )
    write_table(folder / "table.parquet", table)


@lru_cache(maxsize=2)
def stored_inputs(folder: str) -> tuple[Table, np.ndarray | None]:
    """The table and the true graph. Safe to keep between jobs: a folder's name fixes both."""
    table = read_table(f"{folder}/table.parquet")
    edges, about = read_frame(f"{folder}/truth.parquet")
    return table, matrix_of(edges, table.names) if about["known"] else None


def obscure(
    table: Table, truth: np.ndarray, spec: Sampled, instance: Instance
) -> tuple[Table, np.ndarray]:
    rng = np.random.default_rng([instance.seed, instance.replicate])
    seen, truth = hide_variables(truth, table.variables - spec.seen(table.variables), rng)
    table = table.take_variables(seen)
    return (blank_cells(table, spec.blank, rng) if spec.blank else table).distinct(), truth


def sample(instance: Instance, spec: Simulated | Known) -> tuple[Network, Table]:
    """Each table has a random stream of its own, whatever else the config lists."""
    kind = f"{spec.simulate}{spec.degree:g}{spec.effects}" if isinstance(spec, Simulated) else ""
    stream = [instance.seed, zlib.crc32(kind.encode()), instance.variables or 0, instance.replicate]
    rng = np.random.default_rng(stream)
    if isinstance(spec, Known):
        network = known_network(spec.network)
    else:
        dag = GRAPHS[spec.simulate](instance.variables or 0, spec.degree, rng)
        if spec.effects == "additive":
            network = additive_network(dag, rng, spec.levels)
        elif spec.effects:
            network = binary_network(dag, rng, spec.effects)
        else:
            network = categorical_network(dag, rng, spec.levels, spec.concentration)
    check_size(spec.rows, len(network.names))
    return network, network.sample(spec.rows, rng).canonical()
