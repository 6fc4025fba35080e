"""Counterfactual learning from logged bandit feedback. Losses everywhere: lower is better."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .log import BanditLog

if TYPE_CHECKING:
    from .formats import read_log
    from .improvement import improve
    from .learners import CRM, ERM, POEM, BanditNet, IPSLearner, ModelTheWorld

__all__ = ["CRM", "ERM", "POEM", "BanditLog", "BanditNet", "IPSLearner", "ModelTheWorld"]
__all__ += ["improve", "read_log"]


def __getattr__(name: str) -> Any:
    """Load the learners and the readers on first use, so that the rest needs only NumPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"read_log": ".formats", "improve": ".improvement"}.get(name, ".learners")
    return getattr(import_module(module, __name__), name)
