# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q2"
points = 6

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.8, -0.5, 0.2], [0.1, 0.4, -0.9]], [[1.0, 0.5], [-1.0, 2.0], [0.5, -1.0], [2.0, 0.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]], 'right': [-1.48615973, -2.80542442, -2.93767227, -1.01017768], 'about': 'four rows', 'parts': [], 'mistakes': [['These are probabilities, not their logarithms.', [0.22623981, 0.0604811, 0.05298893, 0.36415427]], ['These are the scores: Z(x) is missing.', [0.85, -0.7, -0.35, 2.0]], ['This ignores the labels that are off.', [-0.35586507, -2.36793646, -1.62441058, -0.69691599]], ['This Z sums over the labels, as if just one could be on.', [-0.50047697, -2.17096716, -1.87392064, 0.08120612]], ["This gives each label's part. Combine them.", [[-0.35586507, -0.55435524, -0.57593942], [-0.43748795, -0.24100845, -2.12692801], [-0.55435524, -1.07005534, -1.31326169], [-0.18390074, -0.31326169, -0.51301525]]]]}, {'args': [[[800.0, -500.0, 200.0], [100.0, 400.0, -900.0]], [[1.0, 0.5], [-1.0, 2.0], [0.5, -1.0], [2.0, 0.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]]], 'right': [0.0, -2000.0, -1650.0, 0.0], 'about': 'huge scores', 'parts': [], 'mistakes': []}]
    expect_function(env, 'log_prob', cases)
