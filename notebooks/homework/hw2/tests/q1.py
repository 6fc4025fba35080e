# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
points = 6

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0, 0, 0, 0, 0], [0, 1, 1, 2, 2], [1, 1, 1, 1, 1]], [0, 1, 1, 2, 0], [-1.0, -0.75, 0.0, -1.0, -0.3], [0.8, 0.125, 0.5, 0.4, 0.1], 4], 'right': [[-0.49, -1.35, -0.6], [0.4505, 1.925, 1.8]], 'about': 'three policies, with clip=4', 'parts': ['the means', 'the variances'], 'mistakes': [['This ignores `clip`.', [[-0.85, -1.95, -1.2], [1.7375, 6.2, 7.2]]], ['This leaves out the propensities.', [[-0.26, -0.55, -0.15], [0.188, 0.2625, 0.1125]]], ['This clips the terms, not the weights.', [[-0.85, -1.55, -0.8], [1.7375, 2.95, 3.2]]], ["The variance divides by n, which is NumPy's default, and is biased.", [[-0.49, -1.35, -0.6], [0.3604, 1.54, 1.44]]], ['This is the variance of the mean. Return that of the terms.', [[-0.49, -1.35, -0.6], [0.0901, 0.385, 0.36]]], ['This returns standard deviations, not variances.', [[-0.49, -1.35, -0.6], [0.67119297, 1.38744369, 1.34164079]]], ["This uses the matching rows only. The other rows' terms count too.", [[-1.225, -1.6875, -1.5], [0.00125, 1.80729167, 4.5]]]]}, {'args': [[[0, 0, 0, 0, 0], [0, 1, 1, 2, 2], [1, 1, 1, 1, 1]], [0, 1, 1, 2, 0], [-1.0, -0.75, 0.0, -1.0, -0.3], [0.8, 0.125, 0.5, 0.4, 0.1], 100], 'right': [[-0.85, -1.95, -1.2], [1.7375, 6.2, 7.2]], 'about': 'three policies, clip=100', 'parts': ['the means', 'the variances'], 'mistakes': []}]
    expect_function(env, 'moments', cases)
