# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q5"
points = 12

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[1.0, 0.0, -1.0], [0.5, 2.0, 0.0]], [0, 2], [1.0, 0.25], [0.5, 0.2], [[0.8, 0.8, 0.8], [0.8, 0.8, 0.8]]], 'right': [[0.04453909, -0.03256068, -0.0119784], [0.0224996, 0.10083622, -0.12333582]], 'about': 'two rows, with a baseline of 0.8 throughout', 'parts': [], 'mistakes': [['This is the gradient of a sum over the rows, not of their mean.', [[0.08907817, -0.06512136, -0.02395681], [0.0449992, 0.20167243, -0.24667164]]], ['This leaves out the propensities.', [[0.02226954, -0.01628034, -0.0059892], [0.00449992, 0.02016724, -0.02466716]]], ["This treats the softmax's denominator as a constant.", [[0.39914457, 0.09789139, 0.03601223], [0.06570065, 0.29444989, -0.09713306]]], ['This does not take the baseline off the logged loss.', [[0.22269543, -0.1628034, -0.05989202], [-0.01022709, -0.04583464, 0.05606174]]], ['The baseline is added to the logged loss.', [[0.40085177, -0.29304612, -0.10780564], [-0.04295378, -0.1925055, 0.23545929]]]]}, {'args': [[[1.0, 0.0, -1.0], [0.5, 2.0, 0.0]], [0, 2], [1.0, 0.25], [0.5, 0.2], [[0.3, 0.9, 0.5], [0.1, 0.4, 0.8]]], 'right': [[0.10105658, -0.06071475, -0.04034182], [-0.00136402, 0.10430558, -0.10294156]], 'about': 'two rows, with a baseline that varies', 'parts': [], 'mistakes': [['The sum over all the actions depends on the scores too.', [[0.1558868, -0.11396238, -0.04192442], [0.0224996, 0.10083622, -0.12333582]]]]}]
    expect_function(env, 'score_gradient', cases)
