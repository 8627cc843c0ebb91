import numpy as np
import pandas as pd
import pytest
from causallearn.utils.PCUtils.SkeletonDiscovery import skeleton_discovery
from networks import SURVEY_EDGES, arrows, noise, random_network, sample, skeleton, survey
from statsmodels.discrete.discrete_model import MNLogit
from statsmodels.miscmodels.ordinal_model import OrderedModel

import leafwise
from leafwise.counting.gtest import g_tests
from leafwise.graph.dag import is_acyclic, matrix_of
from leafwise.learners import LEARNERS
from leafwise.learners.gam import factor_p_values
from leafwise.learners.pc import PcSettings, separate
from leafwise.scoring.probit import Probit
from leafwise.study.method import Method
from leafwise.study.outcome import run_study
from leafwise.study.pipeline import Study


def dummies(table, variables):
    columns = pd.DataFrame(table.codes[variables].T).astype("category")
    return pd.get_dummies(columns, drop_first=True, dtype=float).to_numpy()


def test_pc_finds_the_class():
    result = leafwise.discover(survey(), "pc")
    assert arrows(result, compelled=True) == {("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")}


@pytest.mark.parametrize("seed", range(40))
def test_pcs_skeleton_equals_causal_learns(seed):
    network = random_network(5 + seed % 6, seed, 4, levels=(2, 3), concentration=0.5)
    table = sample(network, 1000).canonical()
    settings = PcSettings(alpha=[0.01, 0.2][seed % 2], max_conditioning=seed % 5)

    def test(x, y, given):
        return g_tests(table, [x, y, *given])[0]

    test.method = "g-test"
    theirs = skeleton_discovery(
        table.codes.T, settings.alpha, test, show_progress=False, max_k=settings.max_conditioning
    )
    assert np.array_equal(separate(table, settings, 2)[0] <= settings.alpha, theirs.G.graph != 0)


def test_gam_alone_finds_the_moral_graph_without_directions():
    result = leafwise.discover(survey(5000), "gam")
    assert skeleton(result) == SURVEY_EDGES | {frozenset("ab")}
    assert not result.edges.directed.any() and not result.edges.compelled.any()


@pytest.mark.parametrize("learner", LEARNERS)
def test_under_the_true_order_every_learner_finds_the_graph(learner):
    table = leafwise.discover(survey(3000), columns={"d": {"levels": ["low", "mid", "high"]}}).table
    truth = matrix_of(pd.DataFrame({"source": list("abcd"), "target": list("ccde")}), table.names)
    assert np.array_equal(
        Study(table, truth=truth).learn(Method.build(f"true+{learner}"))[0].dag, truth
    )


@pytest.mark.parametrize("method", ["pc", "gam", "ocd", "random+pc"])
@pytest.mark.parametrize("seed", range(6))
def test_the_edges_form_a_dag_in_the_stated_order(method, seed):
    table = sample(random_network(10, seed, 5, levels=(2, 3), concentration=0.3), 300).canonical()
    outcome = run_study(Study(table), Method.build(method))
    assert is_acyclic(matrix_of(outcome.edges, table.names))
    assert all(outcome.order.index(a) < outcome.order.index(b) for a, b in arrows(outcome))


def test_gams_test_equals_statsmodels():
    table = sample(random_network(3, 5, degree=0.01, levels=(3, 3), concentration=20), 3000)
    design = np.hstack([np.ones((3000, 1)), dummies(table, [1, 2])])
    fitted = MNLogit(table.codes[0], design).fit(disp=0)
    expected = [
        fitted.wald_test(np.eye(10)[[k, k + 1, k + 5, k + 6]], scalar=True).pvalue for k in (1, 3)
    ]
    assert factor_p_values(table.distinct(), 0, [1, 2]) == pytest.approx(expected, abs=0.01)


def test_gam_keeps_a_perfect_predictor():
    frame = noise(3, 2000, 0, levels=4)
    assert skeleton(leafwise.discover(frame.assign(high=frame.n0 > 1), "gam")) == {
        frozenset(["n0", "high"])
    }


@pytest.mark.parametrize("seed", range(4))
def test_ocds_likelihood_equals_statsmodels(seed):
    table = sample(random_network(3, seed, degree=2, levels=(2, 6)), 1500)
    fitted = OrderedModel(table.codes[0], dummies(table, [1, 2]), distr="probit").fit(
        method="bfgs", disp=0
    )
    expected = (pytest.approx(fitted.llf, abs=0.01), len(fitted.params))
    assert Probit(table.distinct()).fit(0, [1, 2]) == expected


@pytest.mark.parametrize("seed", range(8))
def test_ocd_orients_ordinal_pairs(seed):
    rng = np.random.default_rng(seed)
    cause = rng.integers(0, 5, 5000)
    effect = np.digitize(rng.normal(rng.normal(0, 1, 5)[cause]), [-1.2, -0.4, 0.4, 1.2])
    words = pd.Categorical.from_codes(
        effect, ["never", "rarely", "at times", "often", "always"], ordered=True
    )
    assert arrows(leafwise.discover(pd.DataFrame({"y": words, "x": cause}), "ocd")) == {("x", "y")}


def test_a_table_too_wide_for_a_method_is_refused():
    with pytest.raises(leafwise.InputError, match="at most 200 variables"):
        leafwise.discover(noise(201, 60, 0), "binotears")
