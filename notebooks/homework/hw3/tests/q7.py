# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q7"
points = 12

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    cases = [{'args': [[[0.8, -0.5, 0.2], [0.1, 0.4, -0.9]], [[1.0, 0.5], [-1.0, 2.0], [0.5, -1.0], [2.0, 0.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]], [-1.0, 0.5, -0.2, -0.7], [0.25, 0.1, 0.2, 0.05], [[2, 0], [1, 3]], 0.0, 100, 0.1, 1], 'right': [[0.89218453, -0.64825258, 0.40178326], [0.11638932, 0.38210465, -0.93470426]], 'about': 'one epoch, with no penalty', 'parts': [], 'mistakes': [['This climbs the gradient.', [[0.70341725, -0.34376777, 0.00765494], [0.08366451, 0.41779494, -0.86549576]]]]}, {'args': [[[0.8, -0.5, 0.2], [0.1, 0.4, -0.9]], [[1.0, 0.5], [-1.0, 2.0], [0.5, -1.0], [2.0, 0.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 1.0], [1.0, 1.0, 0.0], [1.0, 0.0, 1.0]], [-1.0, 0.5, -0.2, -0.7], [0.25, 0.1, 0.2, 0.05], [[2, 0], [1, 3]], 1.0, 3, 0.3, 3], 'right': [[0.85082594, -0.60194379, 0.18434413], [0.26464727, 0.22750557, -1.25580412]], 'about': 'three epochs, with a penalty and a clip', 'parts': [], 'mistakes': [['This stops after one epoch.', [[0.81118485, -0.53005643, 0.21034712], [0.16554629, 0.33516562, -1.04924288]]], ['The majoriser is never renewed.', [[0.84931469, -0.59944727, 0.18573893], [0.26186964, 0.23066426, -1.25021222]]], ['The majoriser is renewed at every step, each a pass over the whole log.', [[0.85064871, -0.6018427, 0.18475629], [0.26500812, 0.2272944, -1.25663768]]], ['The majoriser is made from the minibatch, not from the whole log.', [[0.73481464, -0.4396329, 0.3632287], [0.23037073, 0.27926581, -1.22645739]]], ['The majoriser is made from terms that are not clipped.', [[0.89364243, -0.65877221, 0.11859883], [0.27499913, 0.20660464, -1.26264114]]]]}]
    expect_function(env, 'train', cases)
