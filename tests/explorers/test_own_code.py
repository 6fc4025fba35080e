"""Explorers with the user's logger, world or method, driven through their widgets."""

import html
import re
from functools import partial
from pathlib import Path

import ipywidgets as widgets
import numpy as np
import pytest
from matplotlib.text import Text
from panels import find, parts, picture

from course_utils import CRM, ERM, POEM, IPSLearner
from course_utils.estimators import ips, snips
from course_utils.explorers._catalogue import all_explorers
from course_utils.explorers.banditnet import explore_banditnet
from course_utils.explorers.better_estimates import explore_errors
from course_utils.explorers.closing_the_loop import explore_loop
from course_utils.explorers.counterfactual_risk_minimization import explore_crm
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.explorers.logged_bandit_feedback import explore_ips, explore_outcomes
from course_utils.explorers.model_the_bias import explore_erm
from course_utils.explorers.model_the_world import explore_model
from course_utils.explorers.poem import explore_features, explore_poem
from course_utils.explorers.shell import OwnCodeError
from course_utils.explorers.training import explore_banditnet_steps, explore_poem_steps
from course_utils.learners.safeguards import OFF
from course_utils.objectives import Objective
from course_utils.worlds import World
from course_utils.worlds.clinic import Clinic, ThresholdPolicies, ThresholdRule
from course_utils.worlds.plane import Plane

H = ThresholdPolicies()
CLINIC = [explore_outcomes, explore_ips, explore_model, explore_erm, explore_bound, explore_crm]
CLINIC += [explore_errors]
PLANE = [explore_poem, explore_poem_steps, explore_banditnet, explore_banditnet_steps]


def each(explorers):
    marked = [pytest.param(e, id=e.name, marks=[pytest.mark.slow] * e.trains) for e in explorers]
    return pytest.mark.parametrize("explorer", marked)


def even(contexts):
    return np.full((len(contexts), 3), 1 / 3)


WARD = World(
    lambda n, rng: rng.beta(2, 3, (n, 1)), lambda X: np.hstack([X, 0.9 + 0 * X, 1 - X]), even
)


def message(panel):
    return html.unescape(panel.widget.children[-1].value)


def lettering(still):
    """All the words in a picture, none of which may run over its edge."""
    figure = still.figure
    titles = [axes.title for axes in figure.axes]
    for part in [*figure.texts, *figure.legends, *titles]:
        corners = part.get_window_extent().get_points()
        assert all(figure.bbox.padded(2).contains(*corner) for corner in corners), part
    return " ".join(text.get_text() for text in figure.findobj(Text))


def test_every_explorer_with_a_doctor_is_listed_here():
    with_doctor = {e for e in all_explorers() if "preference" in e.settings()}
    assert with_doctor <= {*CLINIC, *PLANE, explore_loop}


@each([*CLINIC, *PLANE])
def test_a_logger_does_what_the_same_doctor_of_the_courses_does(explorer):
    mine, theirs = explorer.data(logger=even), explorer.data(preference="uniform")
    arrays = [name for name, value in vars(theirs).items() if isinstance(value, np.ndarray)]
    for name in arrays:
        assert getattr(mine, name) == pytest.approx(getattr(theirs, name))
    assert arrays and "logger: even" in lettering(explorer.still(logger=even))
    gone = explorer.settings().keys() - explorer.settings(logger=even).keys()
    assert gone == {"temperature", "floor", "preference"}


@each(CLINIC)
def test_a_world_is_drawn_with_its_own_truth(explorer):
    data = explorer.data(world=WARD)
    assert "world: my_world" in lettering(still := explorer.still(world=WARD))
    if hasattr(data, "risks"):
        assert data.risks[:3] == pytest.approx([0.4, 0.9, 0.6], abs=0.005)
    if explorer in (explore_erm, explore_bound):
        assert still.figure.axes[0].get_xlim()[1] > 0.9
    if explorer is explore_model:
        assert f"best possible: risk {WARD.best_risk():.3f}" in lettering(still)
        assert data.limit_risk == pytest.approx(WARD.best_risk(), abs=0.002)
    if explorer is explore_outcomes:
        assert data.potential_losses[:, 1].mean() > 0.6


@pytest.mark.slow
def test_the_loop_takes_a_first_logger_a_world_and_a_way_to_deploy():
    def steady(proba, t, floor):
        return (1 - 3 * floor) * proba + floor

    short = {"rounds": 2, "deploy_floor": 0.2}
    mine = explore_loop.data(logger=even, deploy=steady, **short)
    theirs = explore_loop.data(preference="uniform", **short)
    assert mine.own[1] == pytest.approx(mine.learned) and mine.learned == pytest.approx(
        theirs.learned
    )
    assert explore_loop.data(world=WARD, rounds=2).best_risk == WARD.best_risk()
    assert "under steady" in lettering(explore_loop.still(world=WARD, deploy=steady, rounds=2))


def test_another_logger_meets_the_same_patients_with_the_same_luck():
    for world in Clinic(), Plane(shape="rings"), WARD:
        other = world.with_logger(lambda X: np.tile([0.0, 1.0, 0.0], (len(X), 1)))
        log = other.sample(50, 3)
        assert np.array_equal(log.contexts, world.sample(50, 3).contexts)
        assert np.array_equal(log.losses, world.potential_losses(50, 3)[:, 1])
        assert other.risk(even) == world.risk(even)


def test_an_estimator_is_drawn_beside_the_courses():
    def plain(log, pi, clip, b):
        return b + np.mean((log.losses - b) * np.minimum(clip, pi / log.propensities))

    data = explore_ips.data(estimator=ips)
    assert data.own.tolist() == [[e.value, *e.interval] for e in data.ips]
    for settings in {}, {"clip": 3, "translation": 0.5}:
        data = explore_erm.data(estimator=plain, n=200, **settings)
        assert data.own[0] == pytest.approx(data.estimates)
    for explorer in explore_ips, explore_erm, explore_bound:
        assert "snips" in lettering(explorer.still(estimator=snips, n=100))


def test_a_rule_that_matches_no_row_has_no_estimate():
    def only_rest(contexts):
        return np.tile([1.0, 0, 0], (len(contexts), 1))

    data = explore_ips.data(estimator=snips, logger=only_rest)
    assert np.isnan(data.own[:, 0]).tolist() == [False, True, True]
    assert "nan" not in lettering(explore_erm.still(estimator=snips, logger=only_rest, n=50))


def test_a_learner_may_be_a_function_or_an_object_and_follows_the_sliders():
    def function(log, lambda1, λ2):
        return CRM(H, lambda1, λ2, translation=1).fit(log).predict_proba

    given = CRM(H, translation=1)
    for learner in function, given:
        for settings in {"variance_penalty": 50}, {"capacity_penalty": 10}:
            data = explore_crm.data(learner=learner, **settings)
            assert next(iter(data.baselines.values())) == pytest.approx(data.risks[data.crm])
    assert not hasattr(given, "best_index_") and given.variance_penalty == 1
    assert "ERM: risk" in lettering(explore_model.still(learner=ERM(H)))


@pytest.mark.slow
def test_on_the_plane_the_courses_method_as_ones_own_gives_the_same_policy():
    def crm(log_prob, losses, propensities, variance_penalty):
        assert set(losses) == {0, 1}, "the losses are as logged"
        objective = Objective(variance_penalty=variance_penalty, translation=1)
        return objective(log_prob, losses, propensities)

    def radius(X, y):
        return np.kron(np.eye(3)[y], np.column_stack([(X**2).sum(axis=1), np.ones(len(X))]))

    for explorer, own, name in [
        (explore_poem, {"objective": crm}, "crm"),
        (explore_poem, {"learner": POEM(2, 1e-5, **OFF | {"translation": 1})}, "POEM"),
        (explore_features, {"feature_map": radius, "logger": even}, "radius"),
        (explore_banditnet, {"objective": crm, "translation": 1, "l2_penalty": 0.01}, "crm"),
    ]:
        data = explorer.data(**own)
        assert data.own.risk == pytest.approx(data.course.risk, abs=0.02)
        assert name in lettering(explorer.still(**own))


def test_sliders_come_by_name_and_open_on_the_functions_defaults():
    seen = []

    def doctor(contexts, T=0.25, colour="red"):
        seen.append(T)
        return even(contexts)

    def learner(log, temperature, l2_penalty=0.5, clip="auto"):
        seen.append((temperature, l2_penalty, clip))
        return ThresholdRule(["drug"])

    panel = explore_crm(logger=doctor, learner=learner)
    assert 0.25 in seen and (0.1, 0.5, "auto") in seen
    find(panel, "logger temperature T").label = "2"
    find(panel, "your temperature").label = "0.5"
    assert 2 in seen and (0.5, 0.5, "auto") in seen and message(panel) == ""
    assert not {"floor", "preference", "clip"} & panel.settings.keys()
    assert "variance_penalty" not in explore_model.settings(learner=IPSLearner())


def test_presets_that_set_a_control_that_has_gone_go_too():
    panel = explore_ips(logger=even)
    buttons = [w.description for w in parts(panel.widget) if isinstance(w, widgets.Button)]
    assert buttons == ["New log", "Reset", "As code"]
    assert list(explore_crm(logger=even)._explorer.presets) == ["Timid", "Simple rules only"]


def test_as_code_names_the_users_code_and_brings_back_the_picture():
    notebook = {"my_world": WARD, "even": even, "my_estimator": partial(ips, clip=2)}
    panel = explore_ips(world=WARD, logger=even, estimator=notebook["my_estimator"])
    find(panel, "weight clip M").label = "5"
    own = "world=my_world, logger=even, estimator=my_estimator"
    assert panel.code == f"explore_ips({own}, n=1000, clip=5.0, seed=13)"
    exec(panel.script, notebook)
    assert picture(eval(panel.code, notebook)) == picture(panel)


def raises(contexts):
    weights = {"rest": 1}
    return even(contexts) * weights["drug"]


def too_much(contexts):
    return even(contexts) + 0.1


def actions_only(log):
    return lambda contexts: np.zeros(len(contexts))


def no_mean(log, pi):
    return log.losses * pi


def no_gradient(log_prob, losses, propensities):
    return -log_prob.mean()


def bad_truth(X):
    return X[:, 5]


@pytest.mark.parametrize(
    ("explorer", "own", "words"),
    [
        (explore_crm, {"logger": raises}, r"`raises` raised KeyError.*\n.*line \d+: return even"),
        (explore_ips, {"logger": too_much}, r"`too_much`.*adding up to 1.\n.*\+ 0.1"),
        (explore_model, {"learner": actions_only}, r"shape \(201,\).*np.eye.*\n.*np.zeros"),
        (explore_model, {"learner": lambda log: 3}, r"returned a int. Return a policy"),
        (explore_erm, {"estimator": no_mean}, r"shape \(1000,\). Return one number.*\n.*\* pi"),
        (explore_ips, {"estimator": lambda log, pi: np.nan}, "NaN or infinity"),
        (explore_poem, {"objective": no_gradient}, r"a value and its gradient.\n.*mean\(\)"),
        (explore_features, {"feature_map": lambda X, y: X[:, 0]}, "a row of features"),
        (explore_erm, {"world": Plane()}, r"the clinic's shape.*\(n, 2\)"),
        (explore_ips, {"world": World(WARD.draw_contexts, bad_truth, even)}, r"X\[:, 5\]"),
    ],
)
def test_a_fault_is_told_under_the_picture_with_the_users_line(explorer, own, words):
    panel = explorer(**own)
    assert re.search(words, message(panel)), message(panel)
    assert "blbf-failed" in panel.widget._dom_classes and picture(panel).startswith(b"\x89PNG")
    assert "image/png" in panel._repr_mimebundle_()[0]
    with pytest.raises(OwnCodeError, match=words):
        explorer.data(**own)


def test_a_fault_at_one_setting_clears_at_another():
    def fragile(contexts, floor=0.0):
        return even(contexts) * (floor / floor)

    panel = explore_outcomes(logger=fragile)
    faded = picture(panel)
    assert "ZeroDivisionError" in message(panel)
    find(panel, "exploration floor").label = "0.1"
    assert message(panel) == "" and picture(panel) != faded


@pytest.mark.filterwarnings("always:The gradient")
def test_a_wrong_gradient_is_warned_of():
    def backwards(log_prob, losses, propensities):
        return -log_prob.mean(), np.full(len(losses), 1 / len(losses))

    assert "gradient of `backwards` does not fit" in message(explore_poem(objective=backwards))


def test_a_function_that_returns_nothing_is_told_so():
    def unwritten(contexts, T=0.3, lambda1=2):
        return ...

    panel = explore_ips(logger=unwritten, n=200, variance_penalty=1)
    assert "`unwritten` returns nothing" in message(panel)
    assert explore_ips.settings(logger=None, estimator=None) == explore_ips.settings()


def test_the_users_code_cannot_spoil_the_log_of_another_picture():
    def vandal(log, pi):
        log.losses[:] = 7
        return 0.5

    assert explore_ips.data(estimator=vandal).log.losses.max() == 1


@pytest.mark.parametrize(
    ("explorer", "own", "words"),
    [
        (explore_ips, {"logger": np.ones((5, 3))}, r"function of \(contexts\).*no call"),
        (explore_ips, {"estimator": even}, r"takes \(contexts\). Give a function of \(log, pi\)"),
        (explore_ips, {"logger": lambda X, eps: X}, "needs `eps`.*default value.*floor"),
        (explore_ips, {"learner": even}, "no setting 'learner'.*'estimator'"),
        (explore_ips, {"logger": even, "floor": 0.1}, "no setting 'floor'"),
        (explore_ips, {"world": even}, "Give a `World`"),
        (explore_poem, {"learner": POEM}, r"learner=POEM\(...\)"),
        (explore_poem, {"learner": POEM(), "objective": no_gradient}, "one of learner and obj"),
    ],
)
def test_what_cannot_be_called_is_refused_at_once(explorer, own, words):
    with pytest.raises(ValueError, match=words):
        explorer(**own)


@pytest.mark.slow
def test_the_last_step_of_training_is_the_lessons_own_fit():
    shared = {"n": 300, "temperature": 0.1}
    for steps, whole, settings in [
        (explore_poem_steps, explore_poem, {"seed": 12, "variance_penalty": 2} | shared),
        (explore_banditnet_steps, explore_banditnet, {"seed": 7, "translation": 0.6}),
    ]:
        last = steps.data(step=60, **settings)
        assert last.risks[-1] == pytest.approx(whole.data(**settings).risk, abs=0.01)
        assert last.risks[0] > last.risks[-1] + 0.1


def test_the_play_button_and_the_step_slider_move_together():
    panel = explore_poem_steps()
    play = next(w for w in parts(panel.widget) if isinstance(w, widgets.Play))
    before, play.value = picture(panel), 7
    assert panel.settings["step"] == 8 and picture(panel) != before
    find(panel, "Reset").click()
    assert play.value == 1 and picture(panel) == before


def test_the_lecturers_examples_are_short_and_run(tmp_path):
    page = (Path(__file__).parents[2] / "docs/explorers.md").read_text(encoding="utf-8")
    blocks = re.findall(r"```python\n(.*?)\n```", page, re.DOTALL)
    examples = [block for block in blocks if re.search(r"\(\w+=\w+\)$", block)]
    kinds = [re.search(r"\((\w+)=\w+\)$", example)[1] for example in examples]
    assert kinds == ["logger", "world", "learner"]
    for example in examples:
        *set_up, call = lines = [line for line in example.splitlines() if line]
        assert len(lines) < 10
        names = {}
        exec("\n".join(set_up), names)
        panel = eval(call, names)
        assert message(panel) == "" and "The picture for" in panel._explorer.alt
