"""The front page's logs agree with its truth, and its stories change as they should."""

import numpy as np
import pytest

from course_utils.estimators import ips
from course_utils.worlds.front_page import DAYS, FrontPage


@pytest.mark.parametrize("day", DAYS)
def test_a_log_estimates_the_true_risks(day):
    page = FrontPage(appeal=1, temperature=0.3, floor=0.05, random_state=3)
    log = page.sample(40_000, day)
    assert log.losses.mean() == pytest.approx(page.risk(page.logger, day), abs=0.02)
    truth = np.where(log.allowed, page.expected_losses(log.contexts), 1)
    best = 1.0 * (log.actions == truth.argmin(axis=1))
    assert ips(log, best).value == pytest.approx(page.best_risk(day), abs=0.02)


@pytest.mark.parametrize(("turnover", "kept"), [(0, 10), (0.3, 7), (1, 0)])
def test_the_turnover_says_how_many_stories_stay(turnover, kept):
    today, tomorrow = (FrontPage(turnover=turnover).sample(200, day).allowed for day in DAYS)
    assert set(today.sum(axis=1)) == set(tomorrow.sum(axis=1)) == {5}
    assert (today.any(axis=0) & tomorrow.any(axis=0)).sum() == kept


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: FrontPage(stories=4), "stories is 4"),
        (lambda: FrontPage(floor=0.3), "floor is 0.3"),
        (lambda: FrontPage().sample(100, 7), "day is 7"),
        (lambda: FrontPage().risk(lambda X, allowed: np.full(allowed.shape, 0.05)), "add up to 1"),
    ],
)
def test_a_mistake_is_named(mistake, words):
    with pytest.raises(ValueError, match=words):
        mistake()
