# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 24

@test_case(points=0, hidden=False)
def test_1(env):
    import numpy as np
    from course_tools.homework.expect import expect_policy
    expect_policy(env, 'my_policy', [[0.29, -0.32, -0.22, -0.9, 2.0, 10.0], [-0.08, 1.25, -1.79, -0.16, 18.0, 8.0], [-0.39, -0.01, 1.61, 0.43, 2.0, 4.0], [-1.24, 0.4, 1.16, 0.07, 15.0, 0.0], [-0.76, 1.65, -1.08, 0.87, 23.0, 8.0], [-1.62, -0.07, 0.48, -0.81, 3.0, 7.0], [-2.18, 0.32, 1.18, 0.78, 12.0, 9.0]], 8)
