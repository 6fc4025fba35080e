"""Explorers with no kernel: their pictures are drawn beforehand, and a page swaps between them.

`plan` says which pictures, `draw` makes them, and `page` writes the HTML. The site and the
exported deck both use them.
"""

import argparse


def add_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--frames",
        choices=["all", "few"],
        default="all",
        help="the explorers' pictures: all take minutes to draw, and are then kept in your cache",
    )
