"""What the deck's notes and the instructor's guide say will happen, on the screen and over logs.

The claims that they share with lessons 06, 08 and 10 are held over many logs by those lessons'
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
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.banditnet_object_recognition import explore_digits
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.explorers.logged_bandit_feedback import explore_ips, explore_outcomes
from course_utils.explorers.model_the_bias import explore_erm
from course_utils.explorers.model_the_world import explore_model
from course_utils.explorers.poem import explore_poem
from course_utils.explorers.poem_text_classification import explore_labels
from course_utils.plots.poem_study import plot_study_curves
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
        """The minute at which the slide that makes this call is over."""
        return next(t for t, slide in zip(ends, SLIDES, strict=True) if f"\n{call}(" in text(slide))

    last_calls = [
        *("explore_ips", "explore_model", "explore_erm", "explore_crm"),
        *("plot_study_curves", "explore_stored_runs"),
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
    trial, fixed = (explore_outcomes.data(p) for p in ("Randomised trial", "Never explores"))
    assert (trial.potential_losses == fixed.potential_losses).all()
    assert (trial.actions != fixed.actions).any() and (np.diff(fixed.actions) >= 0).all()


def test_the_average_for_rest_is_too_low_and_ips_needs_overlap():
    for run in logs(explore_ips, 3, n=50_000):
        assert run.averages[0] < run.risks[0] - 0.2
        assert run.ips[0].value == pytest.approx(run.risks[0], abs=0.06)
    for run in logs(explore_ips, 3, "No overlap"):
        rest = run.ips[0]
        assert rest.std_error < 0.01 and rest.value < run.risks[0] - 0.2 and rest.mean_weight < 0.6


def test_the_lines_limit_is_wrong_and_moves_with_the_doctor():
    doctors = {}, {"temperature": 0.3}, {"preference": "misguided"}
    limits = [explore_model.data(**doctor).limit_risk for doctor in doctors]
    assert np.diff(sorted(limits)).min() > 0.02 and min(limits) > Clinic.best_risk() + 0.005
    cubic, flexible = (
        [run.risk for run in logs(explore_model, 5, preset)]
        for preset in ("Cubics, huge log", "Flexible, small log")
    )
    assert max(cubic) < Clinic.best_risk() + 0.015
    assert min(flexible[0], np.median(flexible)) > max(cubic) + 0.02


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
        a.winner != b.winner
        for a, b in zip(usual, logs(explore_erm, 20, translation=0.0), strict=True)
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


def test_crm_against_its_rivals():
    def scores(count, preset=None, **settings):
        """The true risks of CRM, ERM with b = 1, ERM with its default b, and the greedy doctor."""
        runs = logs(explore_crm, count, preset, **settings)
        return np.transpose([[*r.risks[[r.crm, r.erm]], *r.baselines.values()] for r in runs])

    crm, erm, centred, greedy = scores(40)
    for rival in (erm, greedy):
        assert (crm < rival)[:6].sum() >= 5 and np.mean(crm < rival) > 0.8
    assert np.mean(centred < crm + 0.005) > 0.4 and 0.1 < np.mean(centred > crm + 0.04) < 0.4

    bold, timid = scores(10, variance_penalty=0.0), scores(10, "Timid")
    assert (bold[0] == bold[1]).all() and timid[0] == pytest.approx(timid[3], abs=0.015)
    assert crm[0] < min(bold[0, 0], timid[0, 0]) - 0.02
    assert np.median(scores(10, "Timid", n=200)[0]) > 0.55
    warm = scores(40, temperature=0.3)
    assert warm[1, 0] - warm[0, 0] < (erm - crm)[0] / 2
    assert np.mean(warm[1] - warm[0]) < np.mean(erm - crm) / 2


def test_poems_two_penalties():
    usual, bold, timid = (explore_poem.data(p) for p in (None, "No caution", "Timid"))
    plane = usual.plane
    assert abs(bold.estimate.value) < 0.05 and abs(bold.risk - usual.risk) < 0.04
    assert np.abs(timid.proba - plane.logger(plane.grid())).mean() < 0.04
    assert explore_poem.data("Timid", n=50).estimate.value == pytest.approx(1, abs=0.02)
    assert np.abs(explore_poem.data("Small weights").proba - 1 / 3).mean() < 0.06
    assert np.abs(explore_poem.data(l2_penalty=1.0).proba - 1 / 3).max() < 0.05


@pytest.mark.slow
def test_how_often_no_caution_loses_to_the_logger():
    runs = [explore_poem.data("No caution", seed=seed) for seed in range(100)]
    logger = runs[0].plane.risk(runs[0].plane.logger)
    says("deck", "On about {} logs in 10", 10 * np.mean([run.risk > logger for run in runs]))


@pytest.mark.slow
def test_the_pupil_beats_a_bad_teacher_but_not_a_good_one():
    for run in logs(explore_labels, 3, "Bad logger, long log"):
        assert max(run.poem) < 0.6 * min(run.logger)
    for run in logs(explore_labels, 3, "Good logger, short log"):
        assert run.logger[1] < min(run.poem)


def test_the_stored_reuters_curves():
    result, table = load_result("poem_curves_reuters"), load_result("poem_table_reuters")
    supervised = table["greedy_loss"]["supervised"]
    short, *_, long = (point["expected_loss"] for point in result["curves"]["passes"])
    assert min(long["ips"], long["poem"]) > 3 * supervised
    assert long["poem_default"] < 1.05 * supervised
    assert max(short["model_the_world"], short["best"]) < short["poem_default"]
    for name in ("scene", "yeast", "tmc", "reuters"):
        p_value = load_result(f"poem_table_{name}")["p_value_against_ips"]["poem"]
        assert (p_value < 0.05) == (name == "tmc")

    figure = plot_study_curves(result, supervised).figure
    looks = {line.get_label(): line.get_markerfacecolor() for line in figure.axes[0].lines}
    assert looks["logger"] != looks["logger, greedy"]
    ticks = [[t.get_window_extent() for t in axes.get_xticklabels()] for axes in figure.axes]
    assert all(ticks[i + 1][0].x0 - ticks[i][-1].x1 > 30 for i in range(2))


def test_the_network_dodges_then_copies_and_snips_needs_its_penalty():
    good, dodger, copycat, ratio = map(explore_banditnet.data, (None, *explore_banditnet.presets))
    assert dodger.estimate < 0.2 and dodger.risk > dodger.plane.risk(dodger.plane.logger)
    assert dodger.weights.mean() < 0.8 and copycat.weights.mean() > 1.2
    cautious = explore_banditnet.data("Self-normalise", variance_penalty=5.0)
    assert max(good.risk, cautious.risk) < ratio.risk - 0.04


@pytest.mark.slow
def test_the_digits_need_a_translation_a_little_below_one():
    def results(run):
        errors = run.errors
        rivals = errors["logger"], errors["logger, greedy"], errors["supervised"]
        return errors["BanditNet"], run.mean_weight, *rivals

    presets = None, "No translation", "Too much translation", "Very poor logger"
    table = np.array([[*map(results, logs(explore_digits, 5, preset))] for preset in presets])
    for good, none, too_much, poor in (table[:, 0], np.median(table, axis=1)):
        error, mean_weight, logger, _, supervised = good
        assert logger == pytest.approx(0.5, abs=0.1) and error < supervised + 0.04
        assert none[0] > logger and too_much[0] > error + 0.1 and poor[0] < poor[3]
        assert none[1] + 0.2 < mean_weight < too_much[1] - 0.5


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
