"""Finds every explorer, so that a new one is tested and timed without being listed anywhere."""

import pkgutil
from importlib import import_module

import course_utils.explorers
from course_utils.explorers.shell import Explorer


def all_explorers() -> list[Explorer]:
    """The explorers defined at the top level of this package's modules, each once."""
    package = course_utils.explorers
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for module in pkgutil.iter_modules(package.__path__)
    ]
    values = [value for module in modules for value in vars(module).values()]
    return list(dict.fromkeys(value for value in values if isinstance(value, Explorer)))
