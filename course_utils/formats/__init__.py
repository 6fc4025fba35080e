"""Logs from files, DataFrames and other tools, and back."""

from course_utils.formats._named_log import NamedLog
from course_utils.formats._open_bandit import from_obp, to_obp
from course_utils.formats._read import read_log
from course_utils.formats._tables import from_dataframe, to_dataframe

__all__ = ["NamedLog", "from_dataframe", "from_obp", "read_log", "to_dataframe", "to_obp"]
