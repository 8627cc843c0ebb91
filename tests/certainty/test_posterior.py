from itertools import product

import numpy as np
import pytest
from networks import frame_of, random_network, sample, survey

import leafwise
from leafwise.certainty import posterior
from leafwise.graph.dag import from_parents, is_acyclic
from leafwise.study.method import Method
from leafwise.study.outcome import run_study
from leafwise.study.pipeline import Study


def all_dags(count):
    """[graph, source, target]"""
    pairs = np.transpose(np.triu_indices(count, 1))
    states = np.array(list(product(range(3), repeat=len(pairs))))
    graphs = np.zeros((len(states), count, count), bool)
    for (a, b), state in zip(pairs, states.T, strict=True):
        graphs[:, a, b], graphs[:, b, a] = state == 1, state == 2
    return graphs[~np.linalg.matrix_power(graphs.astype(int), count).any(axis=(1, 2))]


def exact_arrows(score, graphs):
    count, logs = graphs.shape[1], 0
    for child in range(count):
        sets = [
            tuple(v for v in range(count) if mask >> v & 1 and v != child)
            for mask in range(1 << count)
        ]
        own = np.array([score.family(child, s) + score.prior.log_odds(len(s)) for s in sets])
        logs = logs + own[graphs[:, :, child] @ (1 << np.arange(count))]
    weights = np.exp(logs - logs.max())
    return np.tensordot(weights / weights.sum(), graphs, 1)


def matrix(probabilities, names):
    arrows = np.zeros((len(names),) * 2)
    for source, target, probability in probabilities.values:
        arrows[names.index(source), names.index(target)] = probability
    return arrows


@pytest.mark.parametrize("score", ["adaptive", "bdeu"])
@pytest.mark.parametrize("variables", [3, 4, 5])
def test_probabilities_equal_exact_enumeration(variables, score):
    graphs, method = all_dags(variables), Method.build("search", {"score": score, "hidden": False})
    assert len(graphs) == {3: 25, 4: 543, 5: 29_281}[variables]
    for seed, rows in product(range(4), (100, 600, 5000)):
        study = Study(sample(random_network(variables, seed, 2.2, levels=(2, 3)), rows).canonical())
        found = matrix(run_study(study, method).probabilities, study.table.names)
        exact = exact_arrows(study.learn(method)[0].search.score, graphs)
        assert np.abs(found - exact).max() < 0.02, (seed, rows)


def test_scouting_finds_the_families_that_matter(monkeypatch):
    table, method = sample(random_network(8, 3, 3), 400).canonical(), Method.build("search")
    scouted = matrix(run_study(Study(table), method).probabilities, table.names)
    monkeypatch.setattr(posterior, "_ALL_FAMILIES_UP_TO", 8)
    assert (
        np.abs(scouted - matrix(run_study(Study(table), method).probabilities, table.names)).max()
        < 0.12
    )


def test_probabilities_beat_the_best_graph_and_sure_arrows_are_right():
    brier, sure = np.zeros(2), []
    for seed in range(8):
        network = random_network(15, seed, 3, concentration=0.5)
        result = leafwise.discover(frame_of(sample(network, 400)))
        truth, arrows = (
            network.dag_over(result.table.names),
            matrix(result.probabilities, result.table.names),
        )
        brier += [((own - 1.0 * truth) ** 2).sum() for own in (arrows, result.dag)]
        sure += truth[arrows >= 0.95].tolist()
    assert brier[0] < 0.9 * brier[1] and np.mean(sure) >= 0.95 and len(sure) > 40


def test_knowledge_is_respected():
    knowledge = {"required": [["e", "a"]], "forbidden": [["c", "d"]], "roots": ["b"]}
    found = leafwise.discover(survey(200), knowledge=knowledge).probabilities.set_index(
        ["source", "target"]
    )
    assert found.probability["e", "a"] == 1 and ("c", "d") not in found.index
    assert "b" not in found.index.get_level_values("target")


def test_the_chains_never_leave_the_dags():
    search = (
        Study(sample(random_network(12, 0, 4), 150).canonical())
        .learn(Method.build("search"))[0]
        .search
    )
    pools = search.rounds.pools
    chains = posterior._Chains(search, [pool.plausible(30.0) for pool in pools], None)
    chosen, rng, seen = chains.start.copy(), np.random.default_rng(0), set()
    for _ in range(100):
        chances, visits = rng.random((1, len(chains.pairs), 2)), np.zeros(len(chains.land.masks))
        posterior.sample_families(
            chains.land, chains.pairs, chosen, np.array([20.0]), chances, visits
        )
        parents = [
            pool.family(int(mask))
            for pool, mask in zip(pools, chains.land.masks[chosen], strict=True)
        ]
        assert is_acyclic(from_parents(parents))
        seen.add(tuple(parents))
    assert len(seen) > 50
