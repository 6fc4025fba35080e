"""All that the course asks of Otter beyond its public commands. A test says when it has changed.

Otter is imported inside each function, so that a handout can say how to install it.
"""

import os
from pathlib import Path
from typing import Any

Verdict = dict[str, Any]  # a question's "state", "score" and "hints"


def is_grading() -> bool:
    """Whether this kernel was started by the grader, not by a student."""
    import otter

    return bool(otter.Notebook._grading_mode)


def check(path: Path, variables: dict[str, Any]) -> Verdict:
    """Run one file of tests on a notebook's variables."""
    from otter.execute import Checker
    from otter.nbmeta_config import NBMetadataConfig

    result = Checker.check(str(path), NBMetadataConfig(), global_env=variables)
    # At the end of grading, Otter repeats each test that it has not seen under this very path.
    result.path = os.path.join("./tests", path.name)
    return _verdict(result)


def verdicts(results: Any) -> tuple[dict[str, Verdict], Any] | None:
    """From `otter.run`: each verdict and the notebook as it ran, or None if it crashed."""
    if results.has_catastrophic_failure():
        return None
    return {name: _verdict(result) for name, result in results.results.items()}, results.notebook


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
    return {"state": state, "score": round(float(result.score), 2), "hints": hints}
