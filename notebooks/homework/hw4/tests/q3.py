# Made by `blbf homework build`.
# ruff: noqa
# fmt: off
from otter.test_files import test_case

OK_FORMAT = False

name = "q3"
points = 10

@test_case(points=2, hidden=False)
def test_1(env):
    from course_tools.homework.expect import expect_function
    import numpy as np

    def prepare(losses, rho, cuts):
        return [zip(np.split(losses, cuts), np.split(rho, cuts))]
    cases = [{'args': [[1.0, 0.0, 1.0, 1.0, 0.0, 0.5], [2.0, 0.5, 0.25, 1.5, 4.0, 1.0], [2]], 'right': [0.45945946, 0.24833068], 'about': 'two batches', 'parts': ['the estimate', 'the standard error'], 'mistakes': [['This averages a per-batch SNIPS, which is not the SNIPS of the whole log.', [0.56666667, 0.23782233]], ["The standard error centres each batch on its own SNIPS, not the log's.", [0.45945946, 0.19197435]], ['This uses only the last batch.', [0.33333333, 0.24937049]], ['This uses only the first batch.', [0.8, 0.22627417]], ['The standard error is 0. Did you loop over the batches twice?', [0.45945946, 0.0]]]}, {'args': [[0.5, 0.0, 1.0, 1.0, 0.0, 1.0], [2.0, 0.5, 0.25, 1.5, 4.0, 1.0], [2, 4]], 'right': [0.40540541, 0.21288372], 'about': 'three batches', 'parts': ['the estimate', 'the standard error'], 'mistakes': []}]
    expect_function(env, 'snips_of_batches', cases, prepare=prepare)
