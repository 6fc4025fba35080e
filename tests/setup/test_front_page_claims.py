"""What the site's front page says: over many logs, in step with lesson 07, and in any outline."""

import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from lesson_code import OUTLINE, ROOT, run_cells, whole_course
from PIL import Image
from prose import says
from typical import typical_seeds

from course_tools.site import front
from course_utils import CRM, BanditLog
from course_utils.results import load_result
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

PAGE = "course_tools/site/front.md"
CLINIC, RULES = Clinic(), ThresholdPolicies()
RISKS, SEEDS = CLINIC.risks(RULES), range(200)
PLACES = list(product([0.12, 0.37, 0.62, 0.87], range(3)))


def fit(seed, penalty, **changes):
    her, log = (front.HER | changes).values(), CLINIC.sample(front.OTHERS, seed)
    columns = log.contexts[:, 0], log.actions, log.losses, log.propensities
    x, *rest = (np.append(column, hers) for column, hers in zip(columns, her, strict=True))
    return CRM(RULES, penalty, translation=1).fit(BanditLog(x[:, None], *rest, 3))


def risk(seed, penalty, **changes):
    return RISKS[fit(seed, penalty, **changes).best_index_]


def follows(seed, penalty, **changes):
    her = front.HER | changes
    return fit(seed, penalty, **changes).predict([[her["severity"]]])[0] == her["action"]


def test_the_log_is_the_first_typical_one_and_she_is_as_rare_as_it_says():
    assert typical_seeds(lambda seed: [risk(seed, k) for k in (0, 2, 10)])[0] == front.SEED
    chance = CLINIC.logger([front.HER["severity"]])[0, front.HER["action"]]
    says(PAGE, "about 1 time in {}", 1 / chance, within=2)
    says(PAGE, "about 1 time in {}", 1 / front.HER["propensity"])
    says(PAGE, "simulated {} patients", front.OTHERS)
    says(PAGE, "outvote {} others", front.OTHERS)
    says(PAGE, "risk of {} rules", len(RULES))
    winner, doctor = risk(front.SEED, 0), CLINIC.risk(CLINIC.logger)
    says(PAGE, "risk is {}, far worse than the doctor's own {}", winner, doctor)
    rests = RULES.actions([front.HER["severity"]])[:, 0] == front.HER["action"]
    assert (fit(front.SEED, 0).estimates_[rests] < 0).all()


@pytest.mark.parametrize(("x", "y"), PLACES)
def test_ips_chases_her_anywhere_and_crm_steps_out_of_her_way(x, y):
    ips, crm = ([follows(s, k, severity=x, action=y) for s in range(50)] for k in (0, 2))
    assert np.mean(ips) > 0.95 and ips[front.SEED]
    assert np.mean(crm) < 0.05 and not crm[front.SEED]


@pytest.mark.parametrize("change", [{"propensity": 0.5}, {"loss": 1}], ids=str)
def test_without_her_weight_or_her_luck_the_rule_lets_her_go(change):
    followed = [follows(seed, 0, **change) for seed in SEEDS]
    assert np.mean(followed) < 0.1 and not followed[front.SEED]


def test_the_penalty_helps_and_too_much_of_it_harms():
    none, some, much = (np.array([risk(seed, k) for seed in SEEDS]) for k in (0, 2, 10))
    words = "Over {} such logs, λ₁ = 2 takes the mean true risk from {} to {}"
    says(PAGE, words, len(SEEDS), none.mean(), some.mean())
    says(PAGE, "The best possible is {}", CLINIC.best_risk())
    says(PAGE, "back up at {}", much.mean())
    assert np.mean(some < none) > 0.95
    fits = (fit(seed, 10) for seed in SEEDS)
    assert np.mean([each.std_errors_[each.best_index_] == 0 for each in fits]) > 0.5


def test_the_digits_are_those_of_lesson_07():
    lesson = run_cells("07", "digits = load", "def flip", "check(flip)", "noisy = ", "def choose")
    log, truth, fits = (lesson[name] for name in ("log", "truth", "fits"))
    lucky = np.flatnonzero((log.losses == 0) & (log.actions != truth))
    rows = lucky[np.argsort(log.propensities[lucky])[:6]]
    assert log.context_ids[rows].tolist() == front.PICTURES
    assert truth[rows].tolist() == front.ANSWERS["True digit"]
    assert log.actions[rows].tolist() == front.ANSWERS["Lucky guess"]
    for name, line in ("IPS alone", "IPS says"), ("POEM", "POEM says"):
        # Training may end a little differently on another processor.
        assert np.sum(fits[name].predict(log.contexts[rows]) != front.ANSWERS[line]) <= 1
    errors = load_result("poem_noise_digits")["logs"]["noise 10%"]["greedy_loss"]
    words = "misreads {} of new digits, and POEM {}"
    says(PAGE, words, errors["plain_0"], errors["plain_searched"])


@whole_course
def test_the_title_and_the_links_follow_the_outline():
    def lessons(outline):
        return re.findall(r"\]\(notebooks/(\d\d)_", front.front_page(outline))

    kept = {name: "" for name in OUTLINE.lessons if not re.search("/0[0157]_", name)}
    adapted = replace(OUTLINE, title="Logs & *luck*", groups={"Ours": kept})
    assert lessons(OUTLINE) == ["05", "07", "01"] and lessons(adapted) == ["02"]
    assert "\n# Logs \\& \\*luck\\*\n" in front.front_page(adapted)


def test_the_animation_moves_and_is_light():
    path = ROOT / "docs/images/front-page.gif"
    with Image.open(path) as animation:
        assert animation.n_frames > 20 and path.stat().st_size < 500_000
