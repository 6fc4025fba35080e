"""What "Why the bound holds" says about clipping, and about the bound where it is tight."""

import numpy as np
from lesson_code import run_cells


def test_the_bound_holds_in_a_trial_where_one_rule_limits_do_not():
    found = run_cells("why_the_bound_holds", "for b in", "def bound", "trial, true_risks")
    assert found["raised"] == 0 < found["lowered"]  # on the unshifted loss
    assert 0 < min(found["uniform"]) < 0.15 and np.mean(np.less(found["one_rule"], 0)) > 0.7
