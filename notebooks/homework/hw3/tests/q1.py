# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
points = 6

@test_case(points=None, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'0ad69a4991e3': 'This is log Z.', '4d48cd7d56ba': 'This is log Z.', '5699d9dd91b1': 'A label that is off counts too.', '71207515abfc': '', '8bfbfe3a763e': 'A label that is off counts too.', '90929e7e0f2c': 'A label that is off counts too.', '9505adc11971': 'This sums over the labels, as if just one could be on.', 'a1ff6bd820c2': 'This sums over the labels, as if just one could be on.', 'aa19040489d4': 'This sums over the labels, as if just one could be on.', 'aaf15d5a6797': 'This is log Z.', 'cc57b5759a93': '', 'f7cb3d186f62': ''}
    expect_number(env, 'hand_z', 3, verdicts)

@test_case(points=None, hidden=False)
def test_2(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'06c617625da7': 'This has all three labels on.', '0fea22893bea': 'This is not normalised.', '698994949d5c': 'This ignores the label that is off.', '7322fb077140': 'This has all three labels on.', '7362934ad3de': 'This ignores the label that is off.', '8081f5dc86b8': 'This has all three labels on.', '8790a3d31bc4': 'This ignores the label that is off.', '8b45f46f2dce': '', 'a8b0886c05de': '', 'dfdf0fed2881': 'This is not normalised.', 'e39ea5d83c46': 'This is not normalised.', 'e6f305a91993': ''}
    expect_number(env, 'hand_probability', 3, verdicts)

@test_case(points=None, hidden=False)
def test_3(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'0960b5b52b8d': 'This treats the loss as a reward.', '0eb5e32f44c6': 'This ignores the new policy.', '12df0724092a': 'This ignores the new policy.', '3ab31f8e4aa7': '', '3af3622a8463': 'This leaves out the propensity.', '5b09735c559e': 'This ignores the new policy.', '67b4612f7b17': 'This leaves out the propensity.', '8931303f0fd9': 'This leaves out the propensity.', '9853743eee35': '', 'ca430a13195f': '', 'ef1ce273146a': 'This treats the loss as a reward.', 'fbf6fd7a3426': 'This treats the loss as a reward.'}
    expect_number(env, 'hand_term', 3, verdicts)
