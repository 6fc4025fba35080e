"""Between Open Bandit Pipeline's feedback dictionary and a log."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from course_utils._arrays import dense
from course_utils._names import Names
from course_utils.formats._named_log import NamedLog, require_single_actions
from course_utils.formats._tables import from_dataframe
from course_utils.log import BanditLog


def from_obp(feedback: Mapping[str, Any]) -> NamedLog:
    """Make a log from the dictionary. Context columns are called x0, x1, ... and `position`."""
    needed = ("context", "action", "reward", "pscore")
    if missing := [key for key in needed if feedback.get(key) is None]:
        raise ValueError(f"the feedback has no {missing[0]!r}. It needs {', '.join(needed)}.")
    frame = pd.DataFrame(np.asarray(feedback["context"])).add_prefix("x")
    for key in ("position", *needed[1:]):
        if feedback.get(key) is not None:
            if np.shape(feedback[key]) != (len(frame),):
                raise ValueError(f"{key!r} needs one value for each of {len(frame)} contexts.")
            frame[key] = np.asarray(feedback[key])
    n_actions = feedback.get("n_actions") or int(np.max(feedback["action"], initial=0)) + 1
    log = from_dataframe(frame, reward="reward", unit=False, n_actions=n_actions)
    # Those names are ours, so a policy with names of its own goes by position. Slots are real.
    log.names = replace(log.names, actions=None) if "position" in frame else Names()
    return log


def to_obp(log: BanditLog) -> dict[str, Any]:
    """The log as that dictionary: reward = -loss, and any slot stays inside the context."""
    require_single_actions(log, "Open Bandit Pipeline")
    return {
        "n_rounds": len(log),
        "n_actions": log.n_actions,
        "context": dense(log.contexts).copy(),
        "action": log.actions.copy(),
        "reward": 0.0 - log.losses,
        "pscore": log.propensities.copy(),
        "position": None,
    }
