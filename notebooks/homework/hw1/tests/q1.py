# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q1"
points = 8

@test_case(points=None, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'1c29268eefd8': 'This is a sum, not a mean.', '204f9749cd48': 'This divides by the number of rows with a weight above 0. Every row counts.', '476b93cf0764': 'This is a sum, not a mean.', '491b3c44a548': 'This ignores the new policy.', '4e966608db25': '', '7a0f3f2eacd3': 'This divides by the number of rows with a weight above 0. Every row counts.', '7d8936af1466': '', '7df2ef262632': 'This ignores the new policy.', '87453afcdd91': 'This is a sum, not a mean.', 'a279c3ece77e': 'This ignores the new policy.', 'a9869ca83f69': 'This leaves out the propensities.', 'c4f292ce1c39': 'This leaves out the propensities.', 'cb7e43ee4cc6': '', 'd88f905f0485': 'This divides by the number of rows with a weight above 0. Every row counts.', 'e51f3cb623cc': 'This leaves out the propensities.'}
    expect_number(env, 'hand_mean_weight', 3, verdicts)

@test_case(points=None, hidden=False)
def test_2(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'126cc1dad56f': 'This divides by n twice.', '54ae0fcc0271': 'This divides by n twice.', '5888eda01b8c': '', '5dfc288e508d': 'This divides by the number of rows with a weight above 0. Every row counts.', '6c518f37f42c': '', '751a67c99ddf': 'This divides by n twice.', '819b79b0cacb': 'This divides by the sum of the weights.', '9b68c264d3da': "This is the logger's average loss, with no weights.", 'afc61664347f': 'This treats the loss as a reward.', 'bbf76b663114': 'This divides by the number of rows with a weight above 0. Every row counts.', 'c6951c1f0bee': 'This divides by the number of rows with a weight above 0. Every row counts.', 'cb6022a5a3e9': 'This divides by the sum of the weights.', 'cdaa039108fd': 'This treats the loss as a reward.', 'd4bbc14914ae': 'This treats the loss as a reward.', 'dfe5d77a26b9': "This is the logger's average loss, with no weights.", 'e3b2ca990461': "This is the logger's average loss, with no weights.", 'e5dfa16ef32b': 'This divides by the sum of the weights.', 'f0597240d9a5': ''}
    expect_number(env, 'hand_ips', 3, verdicts)

@test_case(points=None, hidden=False)
def test_3(env):
    from course_tools.homework.expect import expect_number
    verdicts = {'0b312f2cc4c8': '', '0c9e88ff1f69': 'This drops the rows with large weights, instead of capping them.', '1d54ee9f790c': 'This clips the propensity, not the weight.', '28929207305f': 'This is not clipped.', '3ada967a0936': 'This drops the rows with large weights, instead of capping them.', '4c58fd5a7e77': 'This is not clipped.', '501d8c2a65bc': 'This clips the propensity, not the weight.', '6593b2a5168b': 'This drops the rows with large weights, instead of capping them.', 'a8286c6cfdfb': 'This clips the propensity, not the weight.', 'aa10a0a53918': 'This is not clipped.', 'cf139b6e9d51': '', 'dacfeb4c753d': ''}
    expect_number(env, 'hand_clipped', 3, verdicts)
