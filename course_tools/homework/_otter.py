"""All that the course asks of Otter beyond its public commands. A test says when it has changed.

Otter is imported inside the function, so that a handout can say how to install it.
"""

from pathlib import Path
from typing import Any

Verdict = dict[str, Any]  # a question's "state", "score" and "hints", and the "visible" hints


def check(path: Path, variables: dict[str, Any]) -> Verdict:
    """Run one file of tests on a notebook's variables."""
    from otter.test_files import ExceptionTestFile

    result = ExceptionTestFile.from_file(str(path))
    result.run(variables)
    return _verdict(result)


def _verdict(result: Any) -> Verdict:
    """Otter's result for one question, without the lines of test source that Otter quotes."""
    kinds, visible, hidden = [], [], []
    for outcome in result.test_case_results:
        if not outcome.passed:
            kind, _, message = outcome.message.split("\n", 3)[-1].partition(": ")
            kinds.append(kind)
            if outcome.test_case.hidden:
                hidden.append(outcome.test_case.failure_message or "A hidden check failed.")
            else:
                visible.append(message)
    if not kinds:
        state = "passed"
    elif kinds == ["NotAttempted"] * len(result.test_case_results):
        state, hidden = "not attempted", []
    elif "NotDefined" in kinds:
        state, hidden = "not defined", []
    else:
        state = "failed"
    # When a visible check fails, its diagnosis says more than the hidden ones' titles would.
    hints = list(dict.fromkeys(visible or hidden))
    score = round(float(result.score), 2)
    return {"state": state, "score": score, "hints": hints, "visible": visible}
