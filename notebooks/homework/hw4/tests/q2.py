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
    cases = [{'args': [[1.0, 0.0, 1.0, 1.0, 0.0], [2.0, 0.5, 0.0, 1.5, 4.0]], 'right': [0.4375, 0.28195441], 'about': 'five rows', 'parts': ['the estimate', 'the standard error'], 'mistakes': [['The standard error divides by n once too often.', [0.4375, 0.12609385]], ['The standard error is still squared.', [0.4375, 0.07949829]], ['The standard error does not centre the losses.', [0.4375, 0.3125]], ['The standard error centres the losses on their plain mean.', [0.4375, 0.32715631]], ['This is the standard error of IPS.', [0.4375, 0.43588989]], ['The estimate divides by n, as IPS does.', [0.7, 0.36497003]]]}, {'args': [[2.0, 2.0, 2.0], [0.25, 1.0, 3.0]], 'right': [2.0, 0.0], 'about': 'three equal losses', 'parts': ['the estimate', 'the standard error'], 'mistakes': []}]
    expect_function(env, 'snips', cases)
