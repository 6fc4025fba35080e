"""What "A tighter bound" says about logarithmic smoothing."""

import numpy as np
import pytest
from prose import says

from course_utils.bounds import logarithmic_bound
from course_utils.explorers.generalization_bound import explore_bound
from course_utils.worlds.clinic import Clinic, ThresholdPolicies

CLINIC, H = Clinic(), ThresholdPolicies()
RISKS = CLINIC.risks(H)
PAGE = "a_tighter_bound"


@pytest.mark.slow
def test_the_logarithmic_bound_is_of_use_and_holds():
    def bounds(n):
        return [explore_bound.data(bound="logarithmic", n=n, seed=s).uniform for s in range(100)]

    short, long, doctor = np.array(bounds(1000)), np.array(bounds(5000)), CLINIC.risk(CLINIC.logger)
    says(PAGE, "the lowest bound is about {}, so", short.min(axis=1).mean())
    says(PAGE, "below the doctor's own risk of {}.", doctor)
    assert np.mean(long.min(axis=1) < doctor) > 0.7 and (short >= RISKS).all()


def test_the_explorers_short_cut_is_the_bound():
    log, data = CLINIC.sample(200, 2), explore_bound.data(bound="logarithmic", n=200, clip=5)
    u = (log.losses - 1) * np.minimum(
        5, (H.actions(log.contexts) == log.actions) / log.propensities
    )
    bound, here = logarithmic_bound(u, n_policies=len(H)), data.sizes.index(200)
    assert data.uniform == pytest.approx(bound.value + 1)
    terms = bound.variance_term[data.winner], bound.capacity_term
    assert (data.variance_terms[here], data.capacity_terms[here]) == pytest.approx(terms)
