"""What people who know other tools will try first: it works, or the message says what does."""

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from course_utils import POEM, BanditLog, ModelTheWorld
from course_utils.estimators import ips, snips
from course_utils.learners import held_out_score


def test_choices_are_not_taken_for_probabilities(single):
    log = single(50)[0]
    choices = ModelTheWorld().fit(log).predict(log.contexts)
    for target in choices, np.array(["a", "b", "c"])[choices]:
        with pytest.raises(ValueError, match="give the policy itself, or its predict_proba"):
            snips(log, target)
    for treated in np.minimum(choices, 1), log.contexts[:, 0] > 0:
        with pytest.raises(ValueError, match=r"give the policy itself.*np.eye.*1.0 \* target"):
            snips(log, treated)


@pytest.mark.filterwarnings("error")
def test_one_action_may_be_given_in_three_ways(single):
    log = single(50)[0]
    always_first = np.tile([1, 0, 0], (50, 1))
    assert ips(log, 1.0 * (log.actions == 0)) == ips(log, always_first) == ips(log, 0)
    with pytest.raises(ValueError, match="'mail' is no action of the log, which has 0, 1, 2"):
        ips(log, "mail")


def test_logarithms_are_recognised():
    with pytest.raises(ValueError, match="propensities: .*These look like logarithms"):
        BanditLog(None, [0, 1], [0, 1], [-0.69, -1.2])
    log = BanditLog(None, [0, 1], [0, 1], [0.5, 0.5])
    for target in [-0.69, -1.2], [[-0.69, -0.69], [0, -np.inf]]:
        with pytest.raises(ValueError, match="target: .*These look like logarithms"):
            ips(log, target)
    with pytest.raises(ValueError) as error:
        ips(log, [-0.69, 0.3])
    assert "logarithms" not in str(error.value)


def test_scikit_learn_splits_a_log_and_searches_on_it(single):
    log, risk = single(300)
    train, test = train_test_split(log, test_size=0.2, shuffle=False)
    assert (len(train), list(test.losses)) == (240, list(log.losses[240:]))
    search = GridSearchCV(POEM(0), {"l2_penalty": [100, 1e-3]}, cv=2).fit(log)
    assert search.best_params_ == {"l2_penalty": 1e-3} and risk(search) < 0.3
    assert search.score(test) == approx(-held_out_score(test, search.best_estimator_))
    assert risk(make_pipeline(ModelTheWorld()).fit(log)) == risk(ModelTheWorld().fit(log))


@pytest.mark.parametrize("learner", [POEM(), ModelTheWorld()])
def test_what_scikit_learn_cannot_do_names_what_can(single, learner):
    log = single(50)[0]
    for fit in (
        lambda: make_pipeline(StandardScaler(), learner).fit(log),
        lambda: make_pipeline(StandardScaler(), learner).fit(log.contexts, log.actions),
        lambda: GridSearchCV(learner, {}).fit(log.contexts, log.actions),
    ):
        with pytest.raises(ValueError, match="log.split.*learners.select"):
            fit()
