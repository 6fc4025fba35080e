"""What "Why pessimism works" says about the regrets of ERM and CRM."""

import numpy as np
from lesson_code import run_cells

from course_utils.worlds.clinic import Clinic


def test_erms_regret_follows_the_noisiest_rule_and_crms_the_best():
    found = run_cells("why_pessimism_works", "def measure")
    for name in "noisiest", "erm":
        assert (np.diff(found[name]) < 0).all() and found[name][0] > 3 * found[name][-1]
    assert np.ptp(found["of_best"]) < 0.01 and np.ptp(found["crm"]) < 0.01
    noisiest, best, erm, crm = found["measure"](Clinic(preference="misguided"))
    assert best > 0.75 * noisiest and crm > erm + 0.02
