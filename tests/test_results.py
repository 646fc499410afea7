"""The saved results, the verdicts on them, the page made from them, and their plots."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import gaborlab as gl
from gaborlab import experiments, plots
from gaborlab.experiments import reference
from gaborlab.experiments.claims import CLAIMS
from gaborlab.experiments.judging import ILLUSTRATION, UNKNOWN, Claim
from scripts import accuracy_pages, results


@pytest.fixture(scope="module")
def verdicts():
    return experiments.verdicts()


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize(("name", "sets"), experiments.EXPERIMENTS.items())
def test_the_saved_results_are_a_whole_full_run(name, sets):
    table = reference(name)
    assert table.data.unique().tolist() == sets
    assert (table.run == "full").all()
    if "count" in table and "rate" in table:
        counted = table.dropna(subset="total")
        np.testing.assert_allclose(counted.rate, counted["count"] / counted.total, atol=1e-5)


@pytest.mark.parametrize(
    ("relation", "margin", "rates", "interval", "verdict"),
    [
        ("above", 0, (0.6, 0.5), (0.01, 0.2), "holds"),
        ("above", 0, (0.6, 0.5), (-0.01, 0.2), "undecided"),
        ("above", 0, (0.4, 0.5), (-0.2, -0.01), "fails"),
        ("above", 0.5, (0.6, 0.5), (0.01, 0.2), "fails"),
        ("not above", 0.1, (0.5, 0.5), (-0.2, 0.04), "holds"),
        ("not above", 0.1, (0.5, 0.5), (0.0, 0.06), "undecided"),
        ("not above", 0.1, (0.05, 0.03), (0.01, 0.03), "fails"),  # small rates, a small margin
        ("near", 0.1, (0.5, 0.5), (-0.04, 0.04), "holds"),
        ("near", 0.1, (0.5, 0.5), (-0.06, 0.0), "undecided"),
        ("near", 0.1, (0.4, 0.5), (-0.2, -0.06), "fails"),
        ("near", 0.1, (1, 0.999), (-0.01, 0.01), "undecided"),
    ],
)
def test_the_interval_decides(relation, margin, rates, interval, verdict):
    claim = Claim("", [], "", "rank 1", "", {"method": "a"}, relation, {"method": "b"}, margin)
    figures = pd.DataFrame({"method": ["a", "b"], "measure": "rank 1", "rate": rates})
    assert claim.judged("ORL", figures) is None  # no interval, no verdict
    low, high = interval
    for gain in (["a", "b", low, high], ["b", "a", -high, -low]):
        row = pd.DataFrame([gain], columns=["method", "versus", "low", "high"])
        table = pd.concat([figures, row.assign(measure="gain in rank 1")])
        assert claim.judged("ORL", table)["verdict"] == verdict


def test_each_claim_is_true_of_the_papers_own_figures_and_is_tried_on_ours(verdicts):
    assert set(verdicts.query("data == 'published'").verdict) == {"holds"}
    claims, ours = reference("claims"), verdicts.query("data == 'synthetic'")
    assert ours.claim.tolist() == claims.claim.tolist()
    assert (ours.verdict == ILLUSTRATION).tolist() == claims.illustration.tolist()


def test_each_verdict_has_the_interval_of_its_own_difference(verdicts):
    ours = verdicts.query("data != 'published'")
    assert (ours["first"] - ours["second"]).between(ours.low - 1e-4, ours.high + 1e-4).all()


def test_lfw_decides_twenty_claims_and_only_failing_claims_have_a_cause(verdicts):
    assert len(verdicts.query("data == 'LFW' and verdict != 'undecided'")) >= 20
    explained = [claim.claim for claim in CLAIMS if claim.why != UNKNOWN]
    assert set(explained) <= set(verdicts.query("verdict == 'fails'").claim)


def test_a_measurement_counts_once(verdicts):
    ours = verdicts.query("data != 'published' and first < 1")
    figures = np.sort(ours[["first", "second"]], axis=1)
    ours = ours.assign(a=figures[:, 0], b=figures[:, 1], width=(ours.high - ours.low).round(5))
    assert not ours.duplicated(["data", "measure", "a", "b", "width"]).any()


def test_verdicts_follow_the_numbers_of_the_tables_that_there_are(verdicts):
    def swapped(name):
        if name != "kmh_table5":
            raise FileNotFoundError(name)
        return reference(name).replace({"best": "worst", "worst": "best"})

    claim = "data == 'ORL' and claim.str.startswith('The best 40')"
    assert verdicts.query(claim).verdict.item() == "holds"
    assert experiments.verdicts(swapped).query(claim).verdict.item() == "fails"


@pytest.mark.parametrize("name", accuracy_pages.PAGES)
def test_the_pages_of_accuracy_are_up_to_date(name):
    page = accuracy_pages.HERE.parent / "docs" / f"{name}.md"
    assert page.read_text(encoding="utf-8") == accuracy_pages.page(name)


def test_the_page_is_up_to_date():
    assert results.PAGE.read_text(encoding="utf-8") == results.page(), "run scripts.results --page"


@pytest.fixture(scope="module")
def evaluation():
    rng, people = np.random.default_rng(0), np.repeat(np.arange(80), 2)
    vectors = rng.normal(size=(80, 20))[people] + rng.normal(size=(160, 20))
    return gl.evaluate({"_50% $x$": np.inner}, vectors, people, splits=2)


def test_curves_show_the_evaluation_and_its_names(evaluation):
    for plot, curve in ((plots.roc, evaluation.roc()), (plots.cmc, evaluation.cmc())):
        ax = plot(evaluation)
        np.testing.assert_array_equal(ax.lines[0].get_xydata(), curve.iloc[:, 1:])
        assert ax.get_legend().get_texts()[0].get_text() == plots.plain("_50% $x$")
    assert plots.roc({"a": ([2, 4], [1, 3])}).lines[0].get_ydata().tolist() == [0.5, 1, 1]


def test_rates_and_sweeps_show_one_measure(evaluation):
    ax = plots.rates(evaluation, measure="rank 1")
    assert ax.lines[0].get_xdata().tolist() == [evaluation.table.rate[1]]
    table = reference("resolution").query("data == 'ORL' and method == 'BIC'")
    line = plots.sweep(table, "width", hue="function").lines[1]
    wanted = table.query("function == 'D_C' and measure == @results.VR")
    np.testing.assert_array_equal(line.get_xydata(), wanted[["width", "rate"]])


def test_distributions_have_area_one_and_leave_out_lost_faces():
    ax = plots.distributions([-np.inf, 1, 2, 2, 3], np.linspace(0, 2, 1000))
    for shape in ax.collections:
        x, y = shape.get_paths()[0].vertices.T
        assert abs(np.trapezoid(y, x)) == pytest.approx(1)


def test_f_maps_put_a_node_in_its_region_and_place():
    f = np.zeros((52, 40))
    f[gl.LONDON.index("nose_tip")] = 1
    ax = plots.f_map(f)
    row = ax.images[0].get_array()[:, 0].argmax()
    assert ax.get_yticklabels()[np.abs(ax.get_yticks() - row).argmin()].get_text() == "nose"
    dots = plots.f_on_face(f).collections[0]
    assert dots.get_offsets()[dots.get_array().argmax()].tolist() == gl.LONDON.template[18].tolist()


def test_a_trend_is_a_line_for_the_paper_and_for_each_set():
    ax = plots.trend("kmh_table5", "wavelets", method="best")
    assert ax.lines[0].get_ydata().tolist() == [0.96, 0.93, 0.9, 0.73]
    assert [line.get_label() for line in ax.lines[1:]] == experiments.EXPERIMENTS["kmh_table5"]


def test_a_papers_roc_names_each_curve_however_short():
    table = reference("gw_figure11").query("data.str.startswith('synthetic')")
    whole, short = (plots.gw_figure11(rows) for rows in (table, table.query("far > 0.01")))
    names = [[text.get_text() for text in ax.get_legend().get_texts()] for ax in (whole, short)]
    assert names[0] == names[1] and len(names[1]) == len(short.lines) and "BIC, $D_{C}$" in names[1]


def test_published_rates_stand_beside_ours():
    ax = plots.beside_published("gw_table1", "ORL", graphs="ML", method="BIC")
    assert ax.lines[0].get_xdata()[:3].tolist() == [0.864, 0.889, 0.92]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "published: FaceGen",
        "ORL",
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: plots.roc([1, 2]), "gl.evaluate"),
        (lambda: plots.rates(pd.DataFrame({"method": ["a"], "rate": [1]})), "column 'measure'"),
        (lambda: plots.sweep(reference("resolution").drop(columns="low"), "width"), "column 'low'"),
        (lambda: plots.distributions([], [1]), "both kinds"),
        (lambda: plots.f_map(np.ones((40, 52))), "52 nodes"),
        (lambda: plots.rates(reference("gw_table1")), "filter them"),
        (lambda: plots.gw_figure5(reference("gw_figure5")), "one data set"),
        (lambda: plots.beside_published("resolution"), "no rates"),
        (lambda: reference("table1"), "choose from"),
    ],
)
def test_mistakes_say_what_to_do(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
