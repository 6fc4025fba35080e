# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 9

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.7, 0.2, 0.1], [0.0, 0.4, 0.6], [0.1, 0.8, 0.1]], [[0.2, 0.5, 0.3], [0.5, 0.4, 0.1], [0.6, 0.1, 0.3]], [0, 1, 2], [1.0, 0.5, 0.8], [[0.1, 0.3, 0.5], [0.9, 0.4, 0.55], [0.2, 0.7, 0.35]], 2], 'right': 0.57555556, 'about': 'three patients, with threshold=2', 'parts': [], 'mistakes': [["The rare pairs' part is missing.", 0.25555556], ['The model should stand in for the rare pairs only.', 0.68388889], ['The model stands in for every rare action, logged or not.', 0.27888889], ['This switches a whole patient to the model. Switch each action by itself.', 0.31555556], ["This clips a rare row's weight, so that pair is counted twice.", 1.24222222], ['This sums over the patients.', 1.72666667]]}, {'args': [[[0.7, 0.2, 0.1], [0.0, 0.4, 0.6], [0.1, 0.8, 0.1]], [[0.2, 0.5, 0.3], [0.5, 0.4, 0.1], [0.6, 0.1, 0.3]], [0, 1, 2], [1.0, 0.5, 0.8], [[0.1, 0.3, 0.5], [0.9, 0.4, 0.55], [0.2, 0.7, 0.35]], 0], 'right': 0.42833333, 'about': 'three patients, with threshold=0', 'parts': [], 'mistakes': []}, {'args': [[[0.7, 0.2, 0.1], [0.0, 0.4, 0.6], [0.1, 0.8, 0.1]], [[0.2, 0.5, 0.3], [0.5, 0.4, 0.1], [0.6, 0.1, 0.3]], [0, 1, 2], [1.0, 0.5, 0.8], [[0.1, 0.3, 0.5], [0.9, 0.4, 0.55], [0.2, 0.7, 0.35]], 100], 'right': 1.42222222, 'about': 'three patients, with threshold=100', 'parts': [], 'mistakes': []}]
    expect_function(env, 'switch', cases)
