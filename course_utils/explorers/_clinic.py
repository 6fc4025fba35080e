"""What the clinic's explorers share: its rules, their true risks, and the doctor's controls."""

from functools import lru_cache

from course_utils.explorers import controls
from course_utils.log import BanditLog
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

RULES = ThresholdPolicies()
RISKS = Clinic.risks(RULES)

# Lessons 03 to 05 follow one log: the first whose results are typical in all three.
OPENING_SEED = 2

# Temperature goes down to 0, since a softmax never quite rules an action out.
DOCTOR = (
    controls.temperature(values=(0.0, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)),
    controls.floor(),
    controls.preference(),
)


@lru_cache(maxsize=4)
def sample(clinic: Clinic, n: int, seed: int) -> BanditLog:
    """Most sliders leave the log as it was."""
    return clinic.sample(n, seed)


@lru_cache(maxsize=256)
def doctor_risk(clinic: Clinic) -> float:
    return clinic.risk(clinic.logger)
