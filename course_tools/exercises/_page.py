"""Checks an answer from the site's editor. It runs in the reader's browser, with NumPy alone."""

import ast
import dis
import linecache
import traceback
from contextlib import redirect_stdout
from functools import wraps
from types import CodeType
from typing import Any

import numpy as np

from . import _verdict, check
from ._judges import Function

_FILE = "<your code>"


def attempt(name: str, code: str, above: str) -> dict[str, Any]:
    """Whether `code` "passed", the check's "verdict", and a "traceback" if it raised anything.

    `above` is the lesson's code down to the exercise. Only what the answer uses of it is run.
    """
    linecache.cache[_FILE] = len(code), None, code.splitlines(keepends=True), _FILE
    names: dict[str, Any] = {"__name__": "__main__", "np": np, "check": check}
    errors: list[BaseException] = []
    try:
        program = compile(code, _FILE, "exec")
        for statement in needed(above, program):
            _run_if_possible(statement, names)
        exec(program, names)
        if callable(names.get(name)):
            verdict = _verdict(_watched(names[name], name, errors), again="press Check again")
        else:
            verdict = f"There is no function `{name}`. Keep the name that it was handed out with."
    except BaseException as error:  # even exit()
        errors.append(error)
        verdict = "Python stopped at an error in your code."
    passed, trace = verdict == f"{name}: right.", ""
    verdict = verdict.replace("NumPy or SciPy", "NumPy")
    if errors and not passed:
        verdict, trace = verdict + _not_here(errors[-1], above), _traceback(errors[-1])
    return {"passed": passed, "verdict": verdict, "traceback": trace}


def needed(above: str, program: CodeType) -> list[ast.stmt]:
    """The statements that give the program its global names, and those that they need in turn."""
    kept, wanted = list[ast.stmt](), _globals(program, "LOAD")
    for statement in reversed(ast.parse(above).body):
        code = _compiled(statement)
        if (_globals(code, "STORE") | _filled(statement)) & wanted:
            kept.insert(0, statement)
            wanted = wanted - _globals(code, "STORE") | _globals(code, "LOAD")
    return kept


def _compiled(statement: ast.stmt) -> CodeType:
    return compile(ast.Module([statement], []), "<the lesson>", "exec")


def _globals(code: CodeType, verb: str) -> set[str]:
    """The global names that the code, and any function in it, will "LOAD" or "STORE"."""
    steps = dis.get_instructions(code)
    found = {step.argval for step in steps if step.opname in (f"{verb}_NAME", f"{verb}_GLOBAL")}
    return found.union(*(_globals(c, verb) for c in code.co_consts if isinstance(c, CodeType)))


def _filled(statement: ast.stmt) -> set[str]:
    """The names that it changes in place, as in `a[i] = b` or `a.append(b)`."""
    found = set()
    for node in [] if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        match node:
            case ast.Subscript(ast.Name(name), _, ast.Store()):
                found.add(name)
            case ast.Attribute(ast.Name(name), "append"):
                found.add(name)
    return found


def _run_if_possible(statement: ast.stmt, names: dict[str, Any]) -> None:
    """One that needs another package leaves its names undefined, and never half made."""
    code = _compiled(statement)
    try:
        with redirect_stdout(None):
            exec(code, names)
    except Exception:
        for name in _globals(code, "STORE") | _filled(statement):
            names.pop(name, None)


def _watched(function: Function, name: str, errors: list[BaseException]) -> Function:
    """A check reports an error without its line, so keep the error on its way there."""

    @wraps(function)
    def wrapper(*arguments: Any, **settings: Any) -> Any:
        try:
            result = function(*arguments, **settings)
        except BaseException as error:
            errors.append(error)
            raise
        return _watched(result, name, errors) if callable(result) else result  # such as a policy

    wrapper.__name__ = name
    return wrapper


def _traceback(error: BaseException) -> str:
    """The last few steps in the student's own code, and the error."""
    report = traceback.TracebackException.from_exception(error)
    if isinstance(error, ModuleNotFoundError):  # Pyodide's advice on installing cannot work here
        report.__notes__ = None
    own = traceback.StackSummary.from_list([s for s in report.stack if s.filename == _FILE][-3:])
    text = "".join([*own.format(), *report.format_exception_only()])
    return text.replace(f'  File "{_FILE}", line', "Line").replace(", in <module>", "")[:2000]


def _not_here(error: BaseException, above: str) -> str:
    """A line more, if the same code could have worked in the notebook."""
    if isinstance(error, ModuleNotFoundError):
        return "\nThis page has only NumPy and the standard library."
    if type(error) is NameError and error.name in _globals(compile(above, "", "exec"), "STORE"):
        return f"\nThe lesson's `{error.name}` needs more than NumPy, so this page lacks it."
    return ""
