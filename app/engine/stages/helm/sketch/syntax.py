"""Go's template language, parsed leniently: helm has the say on what is valid."""

import contextlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

_STRING = r'"(?:\\.|[^"\\])*+"|`[^`]*+`'
ACTION = re.compile(rf"\{{\{{(-\s)?(\s*/\*.*?\*/\s*?|(?:{_STRING}|[^\"`])*?)(\s-)?\}}\}}", re.DOTALL)
TOKEN = re.compile(rf"{_STRING}|:=|[(|,=]|\)[\w.]*|[^\s()|,=:\"`]+", re.DOTALL)
_CONSTANTS = {"true": True, "false": False, "nil": None}


class Constant(NamedTuple):
    value: Any


class TemplateVariable(NamedTuple):
    name: str  # "." for the dot


class Fields(NamedTuple):
    of: "Expression"
    names: tuple[str, ...]


class Call(NamedTuple):
    function: str
    arguments: tuple["Expression", ...]  # what is piped in comes last


Expression = Constant | TemplateVariable | Fields | Call


@dataclass
class TemplateAction:
    keyword: str  # print, declare, assign, if, with or range
    variables: list[str]
    expression: Expression
    body: list["Node"] = field(default_factory=list)
    otherwise: list["Node"] = field(default_factory=list)


Node = str | TemplateAction


@dataclass
class Template:
    body: list[Node] = field(default_factory=list)
    defines: dict[str, list[Node]] = field(default_factory=dict)


def parse(text: str) -> Template:
    template = Template()
    with contextlib.suppress(RecursionError):
        _read(_parts(text), template.body, template)
    return template


def _parts(text: str) -> Iterator[str | list[str]]:
    """Yields a template's texts, trimmed where an action says so, and each action's tokens."""
    done, trims = 0, False
    for action in ACTION.finditer(text):
        between = text[done : action.start()].lstrip() if trims else text[done : action.start()]
        yield between.rstrip() if action[1] else between
        yield [] if action[2].lstrip().startswith("/*") else TOKEN.findall(action[2])
        done, trims = action.end(), bool(action[3])
    yield text[done:].lstrip() if trims else text[done:]


def _read(parts: Iterator[str | list[str]], body: list[Node], template: Template) -> list[str]:
    """Fills `body` up to the next `else` or `end`, and returns that action."""
    for part in filter(None, parts):
        if isinstance(part, str):
            body.append(part)
        elif part[0] in ("else", "end"):
            return part
        elif part[0] in ("if", "with", "range"):
            body.append(_branch(part, parts, template))
        else:
            if part[0] in ("define", "block") and part[1:]:
                _read(parts, template.defines.setdefault(part[1][1:-1], []), template)
            if part[0] != "define":
                body.append(_action("", part))
    return ["end"]


def _branch(tokens: list[str], parts: Iterator[str | list[str]], template: Template) -> TemplateAction:
    action = _action(tokens[0], tokens[1:])
    closing = _read(parts, action.body, template)
    if closing == ["else"]:
        _read(parts, action.otherwise, template)
    elif closing[0] == "else":
        action.otherwise.append(_branch(closing[1:], parts, template))
    return action


def _action(keyword: str, tokens: list[str]) -> TemplateAction:
    at = next((n for n, token in enumerate(tokens[:4]) if token in (":=", "=")), -1)
    plain = "print" if at < 0 else "declare" if tokens[at] == ":=" else "assign"
    return TemplateAction(keyword or plain, tokens[: max(at, 0) : 2], _pipeline(tokens[at + 1 :][::-1]))


def _pipeline(tokens: list[str]) -> Expression:
    """Pops the reversed tokens, up to a closing parenthesis."""
    piped: list[Expression] = []
    while tokens and tokens[-1][0] != ")":
        operands = []
        while tokens and tokens[-1][0] != ")" and (token := tokens.pop()) != "|":
            operands.append(_operand(token, tokens))
        if operands and isinstance(first := operands[0], Call) and not first.arguments:
            piped = [Call(first.function, (*operands[1:], *piped))]
        elif operands[1:] and isinstance(first, Fields):  # a method
            piped = [Call("." + first.names[-1], (*operands[1:], *piped))]
        else:
            piped = operands[:1]
    return piped[0] if piped else Constant(None)


def _operand(token: str, tokens: list[str]) -> Expression:
    if token == "(":
        inner = _pipeline(tokens)
        return _fields(inner, tokens.pop() if tokens else "")
    if token[0] in ".$":
        return _fields(TemplateVariable(token.partition(".")[0] or "."), token)
    if token[0] in '"`-0123456789':
        try:
            return Constant(json.loads(token))
        except ValueError:
            return Constant(token.strip('"`'))
    return Constant(_CONSTANTS[token]) if token in _CONSTANTS else Call(token, ())


def _fields(of: Expression, token: str) -> Expression:
    names = tuple(filter(None, token.split(".")[1:]))
    return Fields(of, names) if names else of
