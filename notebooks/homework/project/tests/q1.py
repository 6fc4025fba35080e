# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
points = 30

@test_case(points=0, hidden=False)
def test_1(env):
    import numpy as np
    from course_tools.homework.expect import expect_policy
    expect_policy(env, 'my_policy', [[-0.23, -0.1, -0.68, -0.15, 0.34, -1.12], [0.09, -3.37, 0.98, 1.13, 2.45, -0.77], [0.44, -0.23, -0.45, 0.34, -2.43, 0.5], [2.19, 1.06, -1.18, 0.17, -0.03, 0.52], [0.56, -0.45, -0.4, 1.81, -1.59, -0.12], [-0.6, -0.21, 2.09, 0.61, -0.3, 1.69], [1.26, 0.33, -0.22, 1.05, 1.79, -0.39]], 30)
