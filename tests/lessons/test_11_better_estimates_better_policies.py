"""What lesson 11 says about the other estimators, the tighter bound, and who wins where."""

import numpy as np
import pytest
from hints import assert_hints
from lesson_code import run_cells, solved
from prose import says

from course_utils import BanditLog
from course_utils.bounds import logarithmic_bound
from course_utils.estimators import doubly_robust, ips, snips
from course_utils.explorers.better_estimates import explore_errors
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

CLINIC, H = Clinic(), ThresholdPolicies()
RISKS = CLINIC.risks(H)
START = "delta, rho =", "true_risks, L ="
IPS, CLIP, SMOOTH, SNIPS, DR, SHRINK, OWN = range(7)
slow = pytest.mark.slow


def test_the_ten_patients():
    ten = BanditLog(None, [1] * 3 + [0] * 7, [0, 1] + [0] * 8, [0.5, 0.5, 0.1] + [0.5] * 7)
    drug, shifted = np.tile([0.0, 1.0], (10, 1)), ten.with_losses(ten.losses - 1)
    says("11", r"| Residual $\delta - {}$ | {} | {} | {} |", 0.4, *ten.losses[:3] - 0.4)
    says("11", "IPS is $1 - 12/10 = {}$", ips(shifted, drug).value + 1)
    says("11", "gives $1 - 6/10 = {}$", ips(shifted, drug, 4).value + 1)
    says("11", "gives $2/14 = {}$", snips(ten, drug).value)
    value = doubly_robust(ten, drug, np.full((10, 2), 0.4)).value
    says("11", "gives ${} + ({} + {} - 4)/10 = {}$", 0.4, 2 * -0.4, 2 * 0.6, value)


def errors(preset=None, **settings):
    """The mean squared errors on the opening logs, and on five times as many."""
    runs = [explore_errors.data(preset, seed=seed, **settings) for seed in range(5)]
    totals = [run.bias2 + run.variance for run in runs]
    assert totals[0] == pytest.approx(np.mean(runs[0].errors ** 2, axis=1))
    return totals[0], np.mean(totals, axis=0)


@slow
def test_the_explorers_answers():
    for mse in errors():
        assert mse.argmax() == IPS and set(mse.argsort()[:2]) == {SNIPS, SHRINK}
        assert mse[DR] < mse[CLIP] < 0.8 * mse[IPS]
        for best in SNIPS, SHRINK:
            says("11", "with about 1/{} of IPS's error", mse[IPS] / mse[best])

    def centred(log, pi):
        return ips(log.with_losses(log.losses - log.losses.mean()), pi).value + log.losses.mean()

    for mse in errors(estimator=centred):
        assert mse[OWN] == pytest.approx(mse[SNIPS], rel=0.25)
    for mse in errors("Long logs"):
        assert mse[CLIP] > mse[SMOOTH] > mse[IPS]
    for mse in errors("Randomised trial"):
        assert mse[CLIP] == mse[IPS] == pytest.approx(mse[SMOOTH], rel=0.05)
        assert mse[[SNIPS, DR]] / mse[IPS] == pytest.approx(0.5, abs=0.15)
    for seed in range(3):
        run = explore_errors.data(estimator=solved("11", "padded"), seed=seed)
        assert run.bias2[OWN] > run.bias2[SMOOTH] and run.variance[OWN] < run.variance[SMOOTH]


@slow
def test_the_logarithmic_bound_is_of_use_and_holds():
    def bounds(n):
        return [explore_bound.data(bound="logarithmic", n=n, seed=s).uniform for s in range(100)]

    short, long, doctor = np.array(bounds(1000)), np.array(bounds(5000)), CLINIC.risk(CLINIC.logger)
    says("11", "the bound is about {}, and no longer", short.min(axis=1).mean())
    says("11", "below the doctor's own risk of {}.", doctor)
    assert np.mean(long.min(axis=1) < doctor) > 0.7 and (short >= RISKS).all()


def test_the_explorers_short_cut_is_the_bound():
    log, data = CLINIC.sample(200, 2), explore_bound.data(bound="logarithmic", n=200, clip=5)
    u = (log.losses - 1) * np.minimum(
        5, (H.actions(log.contexts) == log.actions) / log.propensities
    )
    bound, here = logarithmic_bound(u, n_policies=len(H)), data.sizes.index(200)
    assert data.uniform == pytest.approx(bound.value + 1)
    terms = bound.variance_term[data.winner], bound.capacity_term
    assert (data.variance_terms[here], data.capacity_terms[here]) == pytest.approx(terms)


def means(contest):
    return {name: np.mean(risks) for name, risks in contest.items()}


@slow
def test_learning_with_each_and_the_clinics_map():
    lesson = run_cells("11", *START, "def contest(", "in_the_clinic = {}")
    sensible, warm, misguided = columns = [
        means({name: [run[name] for run in runs] for name in runs[0]}) for runs in lesson["results"]
    ]
    pessimists = "clipping at 5", "smoothing", "IPS + 2·SE (CRM)"
    for name in pessimists:
        says("11", "variance penalty all get about {}.", sensible[name])
        assert misguided[name] > misguided["IPS"] + 0.03 > misguided["DR"] + 0.03
    assert min(sensible["DR"], sensible["SNIPS"]) > sensible["smoothing"] + 0.02
    assert all(column["DR + 2·SE"] < min(column.values()) + 0.015 for column in columns)
    assert all(c["the model alone"] > c["DR + 2·SE"] + 0.03 for c in (sensible, misguided))

    cells = {place: means(contest) for place, contest in lesson["in_the_clinic"].items()}
    leaders = {place: min(cell, key=cell.get) for place, cell in cells.items()}
    assert list(leaders.values()).count("DR") > len(cells) / 2
    assert sum(cell["DR"] > min(cell.values()) + 0.01 for cell in cells.values()) <= 2
    assert {model for (model, _), leader in leaders.items() if leader == "model"} == {"cubics"}
    assert cells["cubics", "misguided"]["model"] < cells["cubics", "misguided"]["DR"] - 0.02
    for (_, logger), cell in cells.items():
        assert (cell["CRM"] < min(cell.values()) + 0.01) or not logger.endswith(("0.03", "0.1"))


@slow
def test_the_map_of_the_digits():
    names = "from course_utils import ModelTheWorld\nfrom course_utils.learners import quietly\n"
    names += "from course_utils.plots.better_estimates import plot_winners\n"
    for logs in 3, 6:  # the lesson's own, and more
        lesson = run_cells(
            "11", "on_digits = {}", before=names, change=("range(3)", f"range({logs})")
        )
        cells = {place: means(contest) for place, contest in lesson["on_digits"].items()}
        linear, good = cells["linear", "T = 1"], cells["5 neighbours", "T = 1"]
        assert 0.35 < linear["POEM"] / linear["model"] < 0.65
        assert [linear["DR"], good["model"]] == pytest.approx([linear["POEM"]] * 2, abs=0.015)
        for model in "linear", "5 neighbours":
            cold = cells[model, "cold, T = 0.25"]
            assert cold["POEM"] < cold["DR"] < cold["model"] - 0.15
        assert 1.5 < cold["POEM"] / linear["POEM"] < 3


@slow
def test_estimated_propensities_and_a_logger_with_no_overlap():
    cells = *START, "errors = {", "def no_surgeon"
    lesson = run_cells("11", *cells, before="from course_utils import CRM")
    true, *estimated = lesson["errors"].values()
    for values in estimated:
        assert np.std(values) < 0.8 * np.std(true)
        says("11", "a bias, here of about {}.", np.mean(values), within=0.01)
    assert lesson["high"] - lesson["low"] == pytest.approx(
        1 - lesson["best"].thresholds[1], abs=0.03
    )
    world, crm = CLINIC.with_logger(lesson["no_surgeon"]), lesson["CRM"]
    for log in (world.sample(20_000, seed) for seed in range(5)):
        optimist, pessimist = (H[crm(H, 2, translation=b).fit(log).best_index_] for b in (0, 1))
        assert optimist.treatments == ("surgery",) and "surgery" not in pessimist.treatments


def test_check_yourself():
    biased, plain = 1000 * 0.04**2, 1000 * 0.1**2
    says("11", "are ${} + {}/n$ and ${}/n$", 0.03**2, biased, plain)
    says("11", "equal at about {} rows", (plain - biased) / 0.03**2, within=50)


def test_likely_mistakes_get_their_hints():
    mistakes = {
        "padded": [
            (
                "pi / (log.propensities + smoothing)",
                "(pi / log.propensities + smoothing)",
                "brackets",
            ),
            (")) + 1", "))", "Add the 1 back"),
        ],
        "filled_in": [("+=", "=", "in its place"), (" / log.propensities", "", "divided by p")],
    }
    assert_hints("11", mistakes)
