"""What "Safeguards" says of the stored results, and of why a label is lost."""

import numpy as np
import pytest
from prose import says

from course_tools.studies.poem_protocol import logged
from course_utils import BanditLog
from course_utils.learners import train_poem
from course_utils.results import load_result


def test_what_it_says_of_the_stored_results():
    news = load_result("poem_table_reuters")["greedy_loss"]
    says("safeguards", "loss falls from {} to {}", news["poem"], news["poem_default"])
    says("safeguards", "the supervised model's {}", news["supervised"])
    error = load_result("poem_noise_digits")["logs"]["noise 10%"]["greedy_loss"]
    says("safeguards", "takes the error from {} to {}", error["plain_0"], error["plain_searched"])
    says("safeguards", "alone take it to {}", error["safeguarded_0"])
    assert error["safeguarded_searched"] == pytest.approx(error["safeguarded_0"], abs=0.01)


@pytest.mark.slow
def test_the_topics_are_lost_because_the_constant_feature_moves_first(real_data):
    data = real_data("reuters")
    says("07", "with {} Reuters stories", len(data.y_train))
    log, _ = logged("reuters", 0)
    (X, ids), (low, high) = log.distinct, np.percentile(log.propensities, [10, 90])
    alive = []
    for size in 1, 20:  # with the words 20 times larger, the constant no longer moves first
        louder = BanditLog(size * X, log.actions, log.losses, log.propensities, context_ids=ids)
        poem = train_poem(louder, 1, 0, 4, high / low, max_iter=40)
        alive.append(np.sum(poem.predict(size * data.X_test).mean(axis=0) > 0.05))
    assert alive[0] == 1 and alive[1] >= 3
