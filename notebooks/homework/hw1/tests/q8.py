# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q8"
points = 10

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8], [2, 0, 1, 1, 0, 0, 2], [-1.0, -0.5, -0.9, -0.3, -1.0, -0.8, 0.4], [0.4, 0.8, 0.25, 0.5, 0.2, 0.5, 0.1], 2], 'right': -1.58571429, 'about': 'seven patients, with max_thresholds=2', 'parts': [], 'mistakes': [['This does not sort the patients by severity.', -1.9], ['This allows one threshold too few.', -1.54642857], ['This allows one threshold too many.', -1.90357143], ['This leaves out the propensities.', -0.47142857], ['The estimate is a sum, not a mean.', -11.1], ['This treats the loss as a reward.', 0.57142857]]}, {'args': [[0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8], [2, 0, 1, 1, 0, 0, 2], [-1.0, -0.5, -0.9, -0.3, -1.0, -0.8, 0.4], [0.4, 0.8, 0.25, 0.5, 0.2, 0.5, 0.1], 0], 'right': -1.03214286, 'about': 'seven patients, with max_thresholds=0', 'parts': [], 'mistakes': []}, {'args': [[0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8], [2, 0, 1, 1, 0, 0, 2], [-1.0, -0.5, -0.9, -0.3, -1.0, -0.8, 0.4], [0.4, 0.8, 0.25, 0.5, 0.2, 0.5, 0.1], 1], 'right': -1.54642857, 'about': 'seven patients, with max_thresholds=1', 'parts': [], 'mistakes': []}, {'args': [[0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8], [2, 0, 1, 1, 0, 0, 2], [-1.0, -0.5, -0.9, -0.3, -1.0, -0.8, 0.4], [0.4, 0.8, 0.25, 0.5, 0.2, 0.5, 0.1], 10], 'right': -1.98928571, 'about': 'seven patients, with max_thresholds=10', 'parts': [], 'mistakes': []}]
    expect_function(env, 'least_estimate', cases)
