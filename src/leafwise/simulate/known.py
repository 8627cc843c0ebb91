"""Networks from BIF files, pgmpy's bundled ones among them."""

import gzip
import importlib.util
from pathlib import Path

from leafwise.errors import InputError, unknown_name
from leafwise.simulate.network import Network, tabulated


def network_file(network: str) -> Path:
    """The file of a bundled network's name, or the path itself. Does not import pgmpy."""
    if network.lower().endswith((".bif", ".bif.gz")):
        return Path(network)
    package = importlib.util.find_spec("pgmpy")
    assert package and package.origin
    files = sorted(Path(package.origin).parent.glob("utils/example_models/*.bif.gz"))
    bundled = {file.name.removesuffix(".bif.gz"): file for file in files}
    if network not in bundled:
        raise unknown_name("network", network, bundled)
    return bundled[network]


def known_network(network: str) -> Network:
    from pgmpy.readwrite import BIFReader

    path = network_file(network)
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
            model = BIFReader(string=file.read()).get_model()
        model.check_model()
    except Exception as error:  # pgmpy's parser raises many kinds
        raise InputError(f"{path} is not a readable BIF file: {error}") from error
    names = list(model.nodes)
    if len(names) < 2:
        raise InputError(f"{path} is not a BIF file with two or more variables.")
    tables = [model.get_cpds(name) for name in names]
    return Network(
        names,
        [[str(label) for label in table.state_names[table.variable]] for table in tables],
        [[names.index(parent) for parent in table.variables[1:]] for table in tables],
        [tabulated(table.get_values().T.reshape(*table.cardinality[1:], -1)) for table in tables],
    )
