"""Shows a function in a lesson straight from its file, so that the lesson cannot go stale."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent
from typing import Any


@dataclass(frozen=True, repr=False)
class _Listing:
    code: str

    def __repr__(self) -> str:
        return self.code  # nbval compares this, and so fails when the stored listing is stale

    def _repr_markdown_(self) -> str:
        return f"```python\n{self.code}\n```"


def show_source(*functions: Callable[..., Any]) -> _Listing:
    """The code of one function or several, as the last line of a cell."""
    return _Listing("\n\n\n".join(dedent(inspect.getsource(f)).rstrip() for f in functions))
