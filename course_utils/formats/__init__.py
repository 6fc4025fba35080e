"""Logs from files, DataFrames and other tools, and back."""

from ._named_log import NamedLog
from ._read import read_log
from ._tables import from_dataframe, from_obp, to_dataframe, to_obp

__all__ = ["NamedLog", "from_dataframe", "from_obp", "read_log", "to_dataframe", "to_obp"]
