# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q2"
points = 8

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]], [0, 2, 2, 1], [0.5, 0.25, 0.1, 0.05]], 'right': [1.4, 1.2, 9.0, 6.0], 'about': 'four rows, with no clip', 'parts': [], 'mistakes': [['This leaves out the propensity.', [0.7, 0.3, 0.9, 0.3]], ['This ignores the new policy.', [2.0, 4.0, 10.0, 20.0]], ['The ratio is upside down.', [0.71428571, 0.83333333, 0.11111111, 0.16666667]], ["This uses the probability of the policy's favourite action, not of the logged one.", [1.4, 2.4, 9.0, 10.0]]]}, {'args': [[[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.0, 0.1, 0.9], [0.5, 0.3, 0.2]], [0, 2, 2, 1], [0.5, 0.25, 0.1, 0.05], 3], 'right': [1.4, 1.2, 3.0, 3.0], 'about': 'four rows, with clip=3', 'parts': [], 'mistakes': [['This ignores `clip`.', [1.4, 1.2, 9.0, 6.0]], ['This clips the propensity, not the weight.', [1.4, 0.9, 2.7, 0.9]], ['This treats the clip as a floor. It is a ceiling.', [3.0, 3.0, 9.0, 6.0]], ['This drops the large weights, instead of capping them.', [1.4, 1.2, 0.0, 0.0]]]}]
    expect_function(env, 'weights', cases)

@test_case(points=2, hidden=False)
def test_4(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[1.0, 0.0, 1.0, 1.0, 0.0], [2.0, 0.5, 0.0, 1.5, 4.0]], 'right': [0.7, 0.43588989], 'about': 'five rows', 'parts': ['the estimate', 'the standard error'], 'mistakes': [['This ignores the weights.', [0.6, 0.24494897]], ['This treats the loss as a reward.', [-0.7, 0.43588989]], ['This turns the loss into a reward.', [0.9, 0.78102497]], ['This divides by n twice.', [0.14, 0.08717798]], ['The estimate divides by n twice.', [0.14, 0.43588989]], ['The estimate divides by the sum of the weights.', [0.4375, 0.43588989]], ['This leaves out the rows with weight 0. They count too.', [0.875, 0.5153882]], ["The variance divides by n, which is NumPy's default, and is biased.", [0.7, 0.38987177]], ['This is the spread of one term, not of their mean.', [0.7, 0.97467943]], ['The standard error shrinks too fast with n.', [0.7, 0.19493589]], ['This returns a variance where a standard error is wanted.', [0.7, 0.19]], ['This uses the spread of the losses, not of the terms.', [0.7, 0.24494897]]]}, {'args': [[-1.0, -0.5, 0.0], [0.5, 3.0, 1.0]], 'right': [-0.66666667, 0.44095855], 'about': 'three rows with negative losses', 'parts': ['the estimate', 'the standard error'], 'mistakes': []}]
    expect_function(env, 'ips', cases)
