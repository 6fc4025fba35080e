"""What "Gaps in a log" says about missing propensities and missing actions."""

import numpy as np
import pytest
from lesson_code import run_cells
from prose import says

from course_utils.worlds.clinic import Clinic, ThresholdPolicies

CLINIC, H = Clinic(), ThresholdPolicies()
PAGE = "gaps_in_a_log"


@pytest.mark.slow
def test_estimated_propensities_and_a_logger_with_no_overlap():
    lesson = run_cells(PAGE, "errors = {", "def no_surgeon")
    true, *estimated = lesson["errors"].values()
    for values in estimated:
        assert np.std(values) < 0.8 * np.std(true)
        says(PAGE, "a bias, here of about {}.", np.mean(values), within=0.01)
    assert lesson["high"] - lesson["low"] == pytest.approx(
        1 - lesson["best"].thresholds[1], abs=0.03
    )
    world, crm = CLINIC.with_logger(lesson["no_surgeon"]), lesson["CRM"]
    for log in (world.sample(20_000, seed) for seed in range(5)):
        optimist, pessimist = (H[crm(H, 2, translation=b).fit(log).best_index_] for b in (0, 1))
        assert optimist.treatments == ("surgery",) and "surgery" not in pessimist.treatments
