# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 10

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[-0.6, -1.0, -0.7, -0.85, -0.2, -0.9], [0.1, 0.5, 0.27, 0.2, 0.02, 0.6]], 'right': [0.5, 2.5, 5.0], 'about': 'six policies', 'parts': [], 'mistakes': [['This lists every tie, not only those for first place.', [0.125, 0.5, 0.58823529, 0.6, 0.60606061, 1.0, 1.20689655, 1.30434783, 1.66666667, 2.0, 2.5, 3.61111111, 5.0]], ['This stops at the first turning point.', [0.5]], ['The points are in falling order.', [5.0, 2.5, 0.5]], ['0 is not a turning point.', [0, 0.5, 2.5, 5.0]], ['This penalises the variance, not the standard error.', [0.71428571, 8.33333333, 41.66666667]]]}, {'args': [[-0.9, -0.5], [0.3, 0.1]], 'right': [2.0], 'about': 'two policies', 'parts': [], 'mistakes': []}]
    expect_function(env, 'turning_points', cases)
