"""Loads a script from `benchmarks/`, so that a test can run a little of what it measures."""

import importlib.util
import sys
from functools import cache
from pathlib import Path


@cache
def load_benchmark(name):
    path = Path(__file__).parents[2] / "benchmarks" / f"{name}.py"
    spec = importlib.util.spec_from_file_location(f"benchmark_{name}", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
