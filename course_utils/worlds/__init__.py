"""Simulators that know the truth. Only plots, tests and final scores may ask them for it."""

from .world import World

__all__ = ["World"]
