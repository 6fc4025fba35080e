# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
points = 9

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]], [0, 2, 2, 1], [[[0.8, 0.18, 0.02], [0.8, 0.18, 0.02], [0.5, 0.4, 0.1], [0.5, 0.4, 0.1]], [[0.2, 0.3, 0.5], [0.2, 0.3, 0.5], [0.2, 0.3, 0.5], [0.2, 0.3, 0.5]]], [0, 0, 1, 0]], 'right': [1.07692308, 2.14285714, 4.5, 0.8], 'about': 'two doctors, who wrote three rows and one', 'parts': [], 'mistakes': [["This divides each row by its own doctor's propensity.", [0.875, 15.0, 1.8, 0.75]], ['This counts the doctors equally, however many rows they wrote.', [1.4, 1.15384615, 3.0, 0.85714286]], ["The doctors' shares do not add up to 1.", [0.26923077, 0.53571429, 1.125, 0.2]], ['This averages the weights. It is the propensities that mix.', [1.53125, 11.4, 7.2, 0.8125]]]}, {'args': [[[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]], [1, 2, 2, 0], [[[0.8, 0.18, 0.02], [0.8, 0.18, 0.02], [0.5, 0.4, 0.1], [0.5, 0.4, 0.1]], [[0.2, 0.3, 0.5], [0.2, 0.3, 0.5], [0.2, 0.3, 0.5], [0.2, 0.3, 0.5]]], [1, 0, 0, 1]], 'right': [0.83333333, 1.15384615, 3.0, 1.42857143], 'about': 'two doctors, who wrote two rows each', 'parts': [], 'mistakes': []}]
    expect_function(env, 'pooled_weights', cases)
