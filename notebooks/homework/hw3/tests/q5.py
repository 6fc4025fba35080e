# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q5"
points = 10

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[-2.0, 0.0, -0.5, 0.25, -1.0], 2.0], 'right': [1.8125, 0.625, 0.6640625], 'about': 'five terms', 'parts': [], 'mistakes': [["The variance divides by n, which is NumPy's default.", [1.90840262, 0.69877124, 0.65300173]], ['G also holds the mean of u itself.', [0.8125, 0.625, 0.6640625]], ['The penalty is not divided by the root of n.', [2.81680523, 1.39754249, 1.48488889]], ['These suit a sum over the rows, not a mean.', [0.3625, 0.125, 0.1328125]], ['a and b are right. c lacks the part in sigma0 / 2.', [1.8125, 0.625, 0.2640625]], ['a and b are right. c lacks the part in m0 squared.', [1.8125, 0.625, 0.4]], ['The cross term of the square has the wrong sign.', [0.1875, 0.625, 0.6640625]]]}, {'args': [[-2.0, 0.0, -0.5, 0.25, -1.0], 0.0], 'right': [1.0, 0.0, 0.0], 'about': 'five terms, with no penalty', 'parts': [], 'mistakes': []}]
    expect_function(env, 'majoriser', cases)
