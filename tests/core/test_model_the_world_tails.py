"""The default loss model is not flattened by one wild cell."""

import numpy as np

from course_utils import BanditLog, ModelTheWorld


def test_one_wild_cell_leaves_the_slopes():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x, actions, fresh = rng.normal(size=2000), rng.integers(2, size=2000), rng.normal(size=500)
        # Action 0 is right where x > 0, and action 1 is the same everywhere.
        losses = rng.random(2000) < np.where(actions == 1, 0.4, np.where(x > 0, 0.2, 0.6))
        x[np.argmin(actions)] = 999_999
        model = ModelTheWorld().fit(BanditLog(x, actions, losses, np.full(2000, 0.5)))
        assert np.mean(model.predict(fresh) == (fresh < 0)) > 0.85
