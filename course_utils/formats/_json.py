"""From JSON Lines, one object an event, to a table whose index holds the file's line numbers."""

import json
import re
from typing import Any

import pandas as pd

_VOWPAL = {"_label_cost", "_label_Action", "_labelIndex", "_label_probability", "_multi"}


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'\s*(\[\s*)?\{\s*["\'}]', text))


def read_json(text: str) -> pd.DataFrame:
    """One object a line, or one array of them."""
    if re.match(r"\s*\[", text):
        events, place = dict(enumerate(_load(text, 1))), "row"
    else:
        lines = enumerate(text.split("\n"), start=1)
        events, place = {i: _load(line, i) for i, line in lines if line.strip()}, "line"
    for number, event in events.items():
        if not isinstance(event, dict):
            raise ValueError(f"{place} {number} is no object. Write each event as {{...}}.")
        if not _VOWPAL.isdisjoint(event):
            raise ValueError(
                "this is Vowpal Wabbit's DSJSON, which is not supported: its actions can change "
                "between events. If yours do not, write objects with action, cost and probability."
            )
    return pd.DataFrame(list(events.values()), index=pd.Index(list(events), name=place))


def _load(text: str, line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"line {line + error.lineno - 1} is not valid JSON ({error.msg}, at character "
            f"{error.colno}). Write one whole object a line."
        ) from None
    except RecursionError:
        raise ValueError(f"line {line} is nested too deeply. Write flat objects.") from None
