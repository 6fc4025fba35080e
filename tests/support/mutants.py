"""Small faults, put into a function's code by program. A check should notice each of them."""

import ast
import copy
from functools import wraps
from inspect import signature

_OPPOSITES = [
    *[("min", "max"), ("argmin", "argmax"), ("minimum", "maximum"), ("mean", "sum")],
    *[("any", "all"), ("var", "std"), ("zeros", "ones"), ("exp", "log"), ("sqrt", "abs")],
]
_NAMES = dict(_OPPOSITES) | {second: first for first, second in _OPPOSITES}
_OPERATORS = {ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult}
_COMPARISONS = {
    ast.Lt: (ast.Gt, ast.LtE),
    ast.LtE: (ast.GtE, ast.Lt),
    ast.Gt: (ast.Lt, ast.GtE),
    ast.GtE: (ast.LtE, ast.Gt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
}


def mutants(source, name, constants=()):
    """(the changed line, all the changed code), for each fault in the body of function `name`.

    An argument with a default is replaced by that, and those in `constants` by their values.
    """
    tree = ast.parse(source)
    function = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == name][-1]
    values = dict(zip(reversed(function.args.args), reversed(function.args.defaults), strict=False))
    fixed = {key: ast.Constant(value) for key, value in dict(constants).items()}
    fixed |= {argument.arg: value for argument, value in values.items()}
    lines, found = ast.unparse(tree).splitlines(), {}
    for node in [node for statement in function.body for node in ast.walk(statement)]:
        for new in _faults(node, fixed):
            code = ast.unparse(copy.deepcopy(tree, {id(node): new}))
            pairs = zip(code.splitlines(), lines, strict=True)
            if changed := [line.strip() for line, old in pairs if line != old]:
                found[code] = changed[0]
    return [(line, code) for code, line in found.items()]


def first_numbers(function, check):
    """The arguments that are single numbers in a check's first call, which a student may see."""
    calls = []

    @wraps(function)
    def spy(*arguments, **settings):
        calls.append(signature(function).bind(*arguments, **settings).arguments)
        return function(*arguments, **settings)

    check(spy)
    return {name: value for name, value in calls[0].items() if type(value) in (int, float)}


def _faults(node, fixed):
    def changed(**fields):
        new = copy.copy(node)
        vars(new).update(fields)
        return new

    match node:
        case ast.BinOp(left=left, op=op, right=right):
            yield from (left, right)  # a dropped term
            if type(op) in _OPERATORS:
                yield changed(op=_OPERATORS[type(op)]())
        case ast.AugAssign(op=op) if type(op) in _OPERATORS:
            yield changed(op=_OPERATORS[type(op)]())
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Compare(ops=[op]):
            yield from (changed(ops=[other()]) for other in _COMPARISONS.get(type(op), ()))
        case ast.Attribute(attr=attr) if attr in _NAMES:
            yield changed(attr=_NAMES[attr])
        case ast.Name(id=word, ctx=ast.Load()) if word in fixed or word in _NAMES:
            yield fixed.get(word) or changed(id=_NAMES[word])
        case ast.Call(keywords=keywords):
            for keyword in keywords:  # no axis, no ddof, no weights
                yield changed(keywords=[other for other in keywords if other is not keyword])
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):  # another axis, or another number
            yield ast.Constant(1 - value if value in (0, 1) else value * 2)
