"""The check that the commands' numeric options share."""

import argparse
import math
from collections.abc import Callable


def number(
    kind: type, wanted: str, low: float = -math.inf, high: float = math.inf
) -> Callable[[str], float]:
    """An argparse `type` for an int or a float within limits, which `wanted` puts in words."""

    def number(text: str) -> float:  # argparse quotes this name if `kind` refuses the text
        if not (low <= (value := kind(text)) <= high and abs(value) != math.inf):
            raise argparse.ArgumentTypeError(f"{text} is not {wanted}")
        return value

    return number
