"""The jobs that make a table: simulate, sample a known network, download or read a file."""

import json
import shutil
import urllib.request
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from leafwise.errors import InputError
from leafwise.graph.dag import edges_of
from leafwise.jobs.bodies.truth import read_truth
from leafwise.jobs.planning.config import Known, Observed, Simulated
from leafwise.jobs.planning.plan import Instance
from leafwise.reading.load import load_table
from leafwise.runtime.atomic import atomically, write_text
from leafwise.runtime.provenance import file_digest
from leafwise.simulate.graphs import GRAPHS
from leafwise.simulate.known import known_network
from leafwise.simulate.mechanisms import additive_network, binary_network, categorical_network
from leafwise.simulate.network import Network
from leafwise.table.limits import check_size
from leafwise.table.store import write_frame, write_table
from leafwise.table.table import Table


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
        truth = network.dag_over(table.names)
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
