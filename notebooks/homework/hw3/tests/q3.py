# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
points = 12

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.5, -1.0, 0.2, 1.5], [0.0, 0.3, -0.7, 0.4]], 0.0], 'right': [3.78689082, 2.86370373], 'about': 'four labels, with coupling=0', 'parts': [], 'mistakes': [['This is Z, not its logarithm.', [44.11901281, 17.52631957]], ["This is the best vector's score, not a sum over all.", [2.2, 0.7]]]}, {'args': [[[0.5, -1.0, 0.2, 1.5], [0.0, 0.3, -0.7, 0.4]], 1.5], 'right': [6.12218579, 5.0602245], 'about': 'four labels, with coupling=1.5', 'parts': [], 'mistakes': [['This ignores the coupling.', [3.78689082, 2.86370373]], ['This gives the bonus to neighbours that are both off, too.', [6.66952089, 5.82436533]], ['The first label has no neighbour before it.', [7.48403869, 6.38412084]], ['The last label is not a neighbour of the first.', [7.44154932, 6.25231524]]]}, {'args': [[[500.0, -1000.0, 200.0, 1500.0], [0.0, 300.0, -700.0, 400.0]], -2.0], 'right': [2198.0, 700.12692801], 'about': 'scores of about 1,000', 'parts': [], 'mistakes': []}]
    expect_function(env, 'chain_log_z', cases)
