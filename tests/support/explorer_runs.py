"""Many runs of an explorer of the plane, summed up."""

import numpy as np


def ends(explorer, count, **settings):
    """The runs of a step-by-step fit, and their median estimates, risks and mean weights."""
    runs = [explorer.data(step=60, seed=seed, **settings) for seed in range(count)]
    return runs, np.median([(r.estimates, r.risks, r.mean_weights) for r in runs], axis=0)


def duel(explorer, count, **settings):
    """The runs, then the mean risks and mean weights of your own code and the course's."""
    runs = [explorer.data(seed=seed, **settings) for seed in range(count)]
    figures = [[(side.risk, side.mean_weight) for side in (r.own, r.course)] for r in runs]
    return runs, *np.mean(figures, axis=0).T
