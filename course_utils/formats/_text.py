"""From a file on disk to text."""

import gzip
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

MAX_BYTES = 500_000_000  # unpacked; reading takes several times this much memory


def read_text(path: Path) -> tuple[str, list[str]]:
    """The file's text with plain line ends, and notes on how it was read."""
    too_large = ValueError(
        f"the file holds more than {MAX_BYTES / 1e6:g} MB of text, the limit. Read a sample of "
        "its rows, or load the columns you need with pandas and call from_dataframe."
    )
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        data = _unpack(path)
        if len(data) > MAX_BYTES:
            raise too_large
    if not data:
        raise ValueError("the file is empty. Save or export it again.")

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"line {line} holds a NUL byte, so this is not plain text. A workbook's name must end "
            "in .xlsx, and a Parquet file's in .parquet. Save anything else as CSV in UTF-8."
        )
    if decoded.contains_replacement_characters:
        raise ValueError("the text is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if not text or text.isspace():
        raise ValueError("the file has only blank lines. Export the log again.")
    encoding = decoded.original_encoding
    return text, [] if encoding == "utf-8" else [f"The text was read as {encoding}."]


def _unpack(path: Path) -> bytes:
    try:
        with gzip.open(path) as file:
            return file.read(MAX_BYTES + 1)  # no further: a small archive can be huge inside
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise ValueError(f"the gzip file is damaged ({error}). Copy it again.") from None
