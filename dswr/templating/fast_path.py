"""Evaluates simple Jinja expressions without importing Jinja.

Names, lookups, comparisons, `and`, `or`, `not`, `+`, `if` and calls by name mean the same in Python, so
Python's parser reads them. Any other syntax raises an exception, and the caller falls back to Jinja.
"""

import _ast as ast  # has the node classes, and imports faster than `ast`
import operator
import re
from collections.abc import Callable, Mapping
from functools import cache
from keyword import iskeyword
from typing import Any

type Variables = Mapping[str, Any]
type Evaluator = Callable[[Variables], Any]

_EXPRESSION_TAG = re.compile(r"\{\{ ((?:(?!\{\{|\}\}).)+) \}\}", re.S)
TAG_START = re.compile(r"\{[{%#]")
_STRING_LITERAL = re.compile(r"'[^']*'|\"[^\"]*\"")
# A comment, a string prefix (r''), a number joined to a word (1if), and `self`, which Jinja reserves.
_PYTHON_ONLY_SYNTAX = re.compile(r"#|\w'|\b\d+[a-zA-Z_.]|\bself\b")
_LITERALS = {"true": True, "false": False, "none": None}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Gt: operator.gt,
    ast.Lt: operator.lt,
    ast.In: lambda member, container: member in container,
    ast.NotIn: lambda member, container: member not in container,
}


class _UnsupportedSyntaxError(Exception):
    """The template needs Jinja."""


def _raise_unsupported(variables: Variables) -> Any:
    raise _UnsupportedSyntaxError


@cache
def compile_template(text: str) -> Evaluator:
    """Return a function that renders `text`, or that raises if `text` needs Jinja."""
    parts = _EXPRESSION_TAG.split(text)
    if "\r" in text or any(TAG_START.search(part) or part.endswith("{") for part in parts[:-1:2]):
        return _raise_unsupported
    if TAG_START.search(parts[-1]):
        return _raise_unsupported
    try:
        evaluators = [
            _compile_expression(part) if index % 2 else _compile_constant(part)
            for index, part in enumerate(parts)
        ]
    except _UnsupportedSyntaxError, SyntaxError, ValueError, MemoryError, RecursionError:
        return _raise_unsupported
    if len(parts) == 3 and not parts[0] and not parts[2]:
        return evaluators[1]
    return lambda variables: "".join([str(evaluate(variables)) for evaluate in evaluators])


@cache
def _compile_expression(source: str) -> Evaluator:
    if source.isidentifier() and source.isascii() and not iskeyword(source) and source != "self":
        return _compile_node(ast.Name(source))  # the most common expression needs no parser
    code = _STRING_LITERAL.sub("'", source)
    if "\\" in source or "'''" in code or not code.isascii() or _PYTHON_ONLY_SYNTAX.search(code):
        raise _UnsupportedSyntaxError
    tree: Any = compile(f"_({source},)", "template", "eval", ast.PyCF_ONLY_AST)
    # As a call's only argument, `source` can span lines, but cannot close a bracket that it did not open.
    match tree.body:
        case ast.Call(func=ast.Name(), args=[expression], keywords=[]):
            return _compile_node(expression)
    raise _UnsupportedSyntaxError


def _compile_constant(value: Any) -> Evaluator:
    return lambda variables: value


def _get_attribute(parent: Any, name: str) -> Any:
    if name.startswith("_"):
        raise _UnsupportedSyntaxError
    if type(parent) is dict or isinstance(parent, Mapping):  # a check against an abstract class is slow
        return parent[name]
    value = getattr(parent, name)
    if callable(value):  # only the sandbox decides which methods are safe
        raise _UnsupportedSyntaxError
    return value


def _compile_node(node: ast.expr) -> Evaluator:
    match node:
        case ast.Constant(value=str() | int() | None as value, kind=None):
            return _compile_constant(value)
        case ast.Name(id=name):
            return _compile_constant(_LITERALS[name]) if name in _LITERALS else operator.itemgetter(name)
        case ast.Attribute(value=parent, attr=name):
            get_parent = _compile_node(parent)
            return lambda variables: _get_attribute(get_parent(variables), name)
        case ast.Subscript(value=parent, slice=index):
            get_parent, get_key = _compile_node(parent), _compile_node(index)
            return lambda variables: get_parent(variables)[get_key(variables)]
        case ast.List(elts=members):
            items = [_compile_node(member) for member in members]
            return lambda variables: [item(variables) for item in items]
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            negated = _compile_node(operand)
            return lambda variables: not negated(variables)
        case ast.BoolOp(op=op, values=[head, *tail]):
            left = _compile_node(head)
            right = _compile_node(ast.BoolOp(op, tail) if len(tail) > 1 else tail[0])
            if isinstance(op, ast.And):
                return lambda variables: left(variables) and right(variables)
            return lambda variables: left(variables) or right(variables)
        case ast.BinOp(left=first, op=ast.Add(), right=second):
            left, right = _compile_node(first), _compile_node(second)
            return lambda variables: left(variables) + right(variables)
        case ast.Compare(left=first, ops=[op], comparators=[second]) if type(op) in _COMPARISONS:
            left, right, compare = _compile_node(first), _compile_node(second), _COMPARISONS[type(op)]
            return lambda variables: compare(left(variables), right(variables))
        case ast.IfExp(test=test, body=body, orelse=else_body):
            condition, left, right = _compile_node(test), _compile_node(body), _compile_node(else_body)
            return lambda variables: left(variables) if condition(variables) else right(variables)
        case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name not in _LITERALS:
            items = [_compile_node(argument) for argument in arguments]
            return lambda variables: variables[name](*[item(variables) for item in items])
    raise _UnsupportedSyntaxError
