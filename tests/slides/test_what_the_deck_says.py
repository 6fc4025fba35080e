"""What the deck's notes and the instructor's guide say will happen, on the screen and over logs.

The claims that they share with the lessons are held over many logs by those lessons'
tests. Here they are checked on the log that the deck opens with.
"""

import re
from itertools import accumulate
from math import comb, log
from pathlib import Path

import numpy as np
import pytest
from prose import says

from course_tools import rebuild, slides
from course_tools.slides import export
from course_utils.explorers.banditnet import explore_translation
from course_utils.explorers.banditnet_object_recognition import explore_digits
from course_utils.explorers.better_estimates import explore_errors
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.explorers.logged_bandit_feedback import explore_ips, explore_outcomes
from course_utils.explorers.model_the_bias import explore_erm
from course_utils.explorers.model_the_world import explore_model
from course_utils.explorers.poem import explore_poem
from course_utils.explorers.poem_text_classification import explore_labels
from course_utils.results import load_result
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

ROOT = Path(__file__).parents[2]
SLIDES = export.split(rebuild.read(ROOT / slides.DECK))
LETTER = r"\*\*([A-D])\*\*"  # a vote's notes give its answer in bold


def logs(explorer, count, preset=None, **settings):
    """The opening log, and then those that New log brings."""
    first = explorer.settings()["seed"]
    return [explorer.data(preset, seed=first + k, **settings) for k in range(count)]


def text(slide):
    return "\n".join(cell.source for cell in slide.cells)


def test_each_vote_hides_its_answer_and_its_notes_give_the_letter_that_comes_next():
    votes = [i for i, slide in enumerate(SLIDES) if re.search(LETTER, slide.notes)]
    assert len(votes) >= 9
    for i in votes:
        assert all(cell.cell_type == "markdown" for cell in SLIDES[i].cells), SLIDES[i].title
        (letter,) = re.findall(LETTER, SLIDES[i].notes)
        assert f"\n{'ABCD'.index(letter) + 1}. " in text(SLIDES[i])
        assert f"> **{letter}.**" in text(SLIDES[i + 1])


def test_the_guides_timetable_is_the_decks():
    ends = list(accumulate(slide.minutes for slide in SLIDES))

    def end(call):
        """The minute at which the last slide that makes this call is over."""
        return max(t for t, slide in zip(ends, SLIDES, strict=True) if f"\n{call}(" in text(slide))

    last_calls = [
        *("explore_ips", "explore_model", "explore_erm", "explore_crm"),
        *("plot_noise_study", "explore_digits"),
    ]
    topics = [*map(end, last_calls), ends[-1]]
    guide = (ROOT / "instructor/guide.md").read_text(encoding="utf-8")
    minutes = re.findall(r"^\| (\d+) \| [^`]", guide, re.MULTILINE)
    assert list(map(int, minutes)) == pytest.approx(topics, abs=0.55)
    says("deck", "leave this slide at about {} minutes", end("explore_bound"))


def test_the_counts():
    sizes = [len(ThresholdPolicies(k)) for k in range(3)]
    says("deck", "nested classes: {}, {} and {} rules", *sizes)
    says("deck", "fit this row: {}.", comb(4, 2))


def test_the_doctor_switches_too_late_and_hides_part_of_the_table():
    x = np.linspace(0, 1, 200)[:, None]
    best, doctor = Clinic().expected_losses(x).argmin(axis=1), Clinic().logger(x).argmax(axis=1)
    assert (np.diff(best) >= 0).all() and (doctor <= best).all()
    assert {*best[doctor < best]} == {1, 2}
    trial, fixed = (explore_outcomes.data(p) for p in ("Randomised trial", None))
    assert (trial.potential_losses == fixed.potential_losses).all()
    assert (trial.actions != fixed.actions).any()


def test_the_average_for_rest_is_too_low():
    for run in logs(explore_ips, 3, n=50_000):
        assert run.averages[0] < run.risks[0] - 0.2
        assert run.ips[0].value == pytest.approx(run.risks[0], abs=0.06)


def test_the_lines_limit_is_wrong_and_moves_with_the_doctor():
    doctors = {}, {"preference": "uniform"}, {"preference": "misguided"}
    limits = [explore_model.data(**doctor).limit_risk for doctor in doctors]
    assert np.diff(sorted(limits)).min() > 0.02 and min(limits) > Clinic.best_risk() + 0.005
    for run in logs(explore_model, 5, degree=3, n=50_000):
        assert run.risk < Clinic.best_risk() + 0.015


def test_erm_picks_a_lucky_estimate():
    def flattery(runs):
        return np.array([run.risks[run.winner] - run.estimates[run.winner] for run in runs])

    def collects_a_rare_recovery(run):
        log = run.log
        taken = run.rule.predict(log.contexts) == log.actions
        return (taken & (log.losses == 0) & (log.propensities < 0.05)).any()

    usual, dodging = logs(explore_erm, 20), logs(explore_erm, 20, "Dodging the log")
    assert (flattery(usual[:4]) > 0).all() and np.mean(flattery(usual) > 0) > 0.9
    assert collects_a_rare_recovery(usual[0])
    assert np.mean([*map(collects_a_rare_recovery, logs(explore_erm, 100))]) > 0.6
    assert min(flattery(dodging)[0], np.median(flattery(dodging))) > 0.15
    moved = [
        a.winner != b.winner for a, b in zip(dodging, logs(explore_erm, 20, n=200), strict=True)
    ]
    assert moved[0] and np.mean(moved) > 0.7

    free, clipped = (
        np.array([run.estimates - run.risks for run in runs])
        for runs in (usual, logs(explore_erm, 20, clip=3.0))
    )
    assert clipped.std(axis=0).mean() < free.std(axis=0).mean() / 2
    assert clipped.mean() > abs(free.mean()) + 0.03
    for run in logs(explore_erm, 3, "Huge log"):
        assert run.risks[run.winner] < run.risks.min() + 0.015


def test_one_rule_limits_fail_but_the_bound_is_safe_and_huge():
    runs = logs(explore_bound, 100)
    fails = np.array([run.one_rule < run.risks for run in runs])
    says("deck", "and there are {} here", fails[0].sum())
    assert 0.4 < fails.any(axis=1).mean() < 0.65
    winners = fails[np.arange(100), [run.winner for run in runs]]
    assert winners.mean() > 3 * fails.mean()
    assert min(run.uniform.min() for run in runs) > 10

    opening, settings = runs[0], explore_bound.settings()
    says("deck", "$Q$ is about {}.", log(10 * settings["n_policies"] / settings["eta"]))
    assert opening.uniform[opening.winner] == pytest.approx(20, rel=0.15)
    assert explore_bound.data(n=50_000, clip=10).uniform.min() < 0.5


def test_crm_against_erm():
    def scores(count, **settings):
        """The true risks of CRM, of ERM, and of the greedy doctor."""
        runs = logs(explore_crm, count, **settings)
        return np.transpose([[*r.risks[[r.crm, r.erm]], *r.baselines.values()] for r in runs])

    crm, erm, _ = scores(40)
    assert (crm < erm)[:6].sum() >= 4 and np.mean(crm < erm) > 0.75
    bold, timid = scores(10, variance_penalty=0.0), scores(10, variance_penalty=50.0)
    assert (bold[0] == bold[1]).all() and timid[0] == pytest.approx(timid[2], abs=0.015)
    assert crm[0] < min(bold[0, 0], timid[0, 0]) - 0.02
    crm, erm, _ = scores(40, preference="misguided", variance_penalty=5.0)
    assert crm[0] > erm[0] and np.mean(crm > erm) > 0.75


def test_poems_two_penalties():
    usual, timid = explore_poem.data(), explore_poem.data(variance_penalty=20.0)
    assert usual.risk < usual.ips.risk - 0.04
    assert np.abs(timid.proba - usual.plane.logger(usual.plane.grid())).mean() < 0.05
    assert np.abs(explore_poem.data(l2_penalty=1.0).proba - 1 / 3).max() < 0.05


@pytest.mark.slow
def test_noise_defeats_ips_alone():
    def results(noise, lambda1):
        runs = logs(explore_labels, 5, noise=noise, variance_penalty=lambda1)
        table = np.array([[*run.errors.values(), run.lucky_shares["ips"]] for run in runs])
        return np.stack([table[0], table.mean(axis=0)], axis=1)  # the opening log, and five

    logger, alone, poem, lucky = results(0.25, 10)
    assert (alone > logger + 0.15).all() and (poem < logger).all() and (lucky > 0.5).all()
    assert (results(0.25, 2)[2] > poem + 0.1).all()
    _, alone, poem, lucky = results(0, 10)
    assert (alone < poem + 0.01).all() and not lucky.any()


def test_the_stored_results_of_poem():
    passes = load_result("poem_curves_reuters")["curves"]["passes"][1]
    losses = passes["expected_loss"]["logger"], passes["greedy_loss"]["poem"]
    says("deck", "With four passes it takes the loss from {} to {}", *losses)
    assert passes["greedy_loss"]["ips"] == pytest.approx(losses[1], abs=0.03)
    digits, news = (
        load_result(f"poem_noise_{name}")["logs"]["noise 10%"]["greedy_loss"]
        for name in ("digits", "reuters")
    )
    says("deck", "errs on {} and IPS alone on {}", digits["plain_searched"], digits["plain_0"])
    assert news["tuned_model"] < min(news["plain_searched"], news["plain_0"]) / 2


@pytest.mark.slow
def test_the_network_avoids_or_copies_the_log_unless_it_is_translated():
    (none, good), (_, too_much) = (explore_translation.data(translation=b) for b in (0.8, 2))
    assert 2 * good.error < good.logger_error < min(none.error, too_much.error) - 0.1
    assert none.weights.mean() < 0.8 < good.weights.mean() < 1.2 < too_much.weights.mean()


@pytest.mark.slow
def test_a_poor_logger_must_explore():
    logger, network, supervised = explore_digits.data(n_examples=10).errors.values()
    assert logger == pytest.approx(0.5, abs=0.1) and network < supervised + 0.07
    for n in 3000, 10_000:
        assert (
            explore_digits.data(n_examples=10, temperature=0.1, n=n).answers.diagonal().min() < 0.2
        )


@pytest.mark.slow
def test_the_second_decks_estimators_and_bound():
    for settings in {"n": 5000}, {"clip": 2}:
        run = explore_errors.data(**settings)
        assert (run.bias2 + run.variance).argmax() == 1  # clipping
    for run in logs(explore_bound, 3, bound="logarithmic", n=5000):
        assert run.uniform.min() < 0.4


def test_the_stored_picture_runs():
    headline = load_result("banditnet-cifar10-resnet20")
    errors, budget = headline["test_error"], headline["budget"]
    assert errors["banditnet"] < (errors["supervised"] + errors["logger"]) / 2
    assert (budget["network"], budget["start"]) == ("resnet20", "zero")
    assert 30 <= budget["epochs"] < 1000 / 30

    run = load_result("banditnet-cifar10")
    logger, supervised = run["test_error"]["logger"], run["test_error"]["supervised"]
    untranslated, ours = run["by_translation"][0]["test_error"], run["test_error"]["banditnet"]
    assert supervised < ours < (supervised + logger) / 2 and untranslated > logger
    assert [run["budget"][name] for name in ("network", "epochs", "start")] == ["small", 10, "zero"]
    assert (np.diff([row["test_error"] for row in run["by_log_size"]]) < 0).all()
    *_, good, too_much = load_result("banditnet-digits")["by_translation"]
    assert all(too_much[name] > good[name] + 0.02 for name in ("test_error", "mean_weight"))
