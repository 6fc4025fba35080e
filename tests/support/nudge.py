"""Stands in for another processor, to find the checks that rest on rounding.

    pytest -p nudge tests/lessons
    PYTHONSTARTUP=$PWD/tests/support/nudge.py pytest --nbval --nbval-current-env notebooks/08*

Every propensity, and every gradient of a NumPy policy, moves in its twelfth digit. NUDGE=2, 3, ...
moves them in other ways. A test that fails only now is unsound, unless it asks for exact copies.
"""

import os

import numpy as np

from course_utils.log import BanditLog
from course_utils.policies import Policy


def _nudged(values):
    """A little smaller, by an amount that depends on the value alone."""
    return values * (1 - 1e-12 * np.sin(values * 1e4 * int(os.environ.get("NUDGE", 1))) ** 2)


def _init(self, *arguments, _init=BanditLog.__init__, **options):
    _init(self, *arguments, **options)
    self.propensities = _nudged(self.propensities)


def _forward(self, w, batch, _forward=Policy.forward):
    log_prob, pull_back = _forward(self, w, batch)
    return log_prob, lambda gradient: _nudged(pull_back(gradient))


BanditLog.__init__, Policy.forward = _init, _forward
