"""Follows a template through all its branches, includes and loops, and collects what it might print."""

import contextlib
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from app.engine.stages.helm.sketch import functions, syntax
from app.engine.stages.helm.sketch.syntax import Call, Constant, Expression, Fields, Node, TemplateAction
from app.engine.stages.helm.sketch.terms import (
    NEW_ENTRY,
    NEW_KEY,
    UNKNOWN,
    Guard,
    Piece,
    Term,
    all_hold,
    either,
    guarded,
    text_from,
)
from app.engine.stages.helm.values import Setting, is_scalar
from app.kube import ABSENT, nodes, value_at

_MAX_WORK = 60_000  # actions and pieces, for one template; a large one has a tenth of that
_MAX_ROUNDS = 100  # of one loop


class _Spent(Exception):
    pass


@dataclass(frozen=True)
class _Frame:
    variables: ChainMap[str, Term]
    output: list[Piece]
    guards: tuple[Guard, ...] = ()

    def within(self, guard: Guard, variables: dict[str, Term]) -> "_Frame":
        return _Frame(self.variables.new_child(variables), self.output, (*self.guards, guard))


@dataclass
class Walk:
    defines: Mapping[str, Sequence[Node]]
    values: Any  # of the whole release, which is what paths lead into
    read: Callable[[str], str]  # a file of the chart
    _work: int = 0
    _including: list[str] = field(default_factory=list)

    def pieces(self, body: Sequence[Node], top: Term) -> list[Piece]:
        """Returns what a template prints. Of one that is too much work, it returns the beginning."""
        frame = _Frame(ChainMap({".": top, "$": top}), [])
        with contextlib.suppress(_Spent, RecursionError):
            self._run(body, frame)
        return frame.output

    def _run(self, body: Sequence[Node], frame: _Frame) -> None:
        for node in body:
            if isinstance(node, str):
                frame.output.append(Piece(node, (), frame.guards))
            else:
                self._act(node, self._term(node.expression, frame), frame)

    def _act(self, action: TemplateAction, term: Term, frame: _Frame) -> None:
        self._work += 1 + len(term.pieces)
        if self._work > _MAX_WORK:
            raise _Spent
        named = dict.fromkeys(action.variables, term)
        if action.keyword == "print":
            frame.output.extend(guarded(term.printed(), *frame.guards))
        elif action.keyword == "declare":
            frame.variables.update(named)
        elif action.keyword == "assign":
            for name in action.variables:
                _assign(next((m for m in frame.variables.maps if name in m), {}), name, term, frame)
        else:
            guard = term.as_guard()
            inner = [frame.within(guard, named | ({".": term} if action.keyword == "with" else {}))]
            for round_ in self._rounds(action, term, frame) if action.keyword == "range" else inner:
                self._run(action.body, round_)
            self._run(action.otherwise, frame.within(guard.negated(), named))

    def _rounds(self, action: TemplateAction, collection: Term, frame: _Frame) -> Iterator[_Frame]:
        rounds = list(self._entries(collection))[:_MAX_ROUNDS]
        for guard, key, entry in rounds or [(Guard(None), Term(), Term())]:
            yield frame.within(guard, {".": entry, **dict(zip(action.variables[::-1], (entry, key), strict=False))})

    def _entries(self, collection: Term) -> Iterator[tuple[Guard, Term, Term]]:
        for step, entry in (*enumerate(collection.items), *collection.entries.items()):
            yield Guard(True), Term(step), entry
        for path in (path for path in collection.paths if not is_scalar(value_at(self.values, path))):
            yield Guard(None), Term(paths=((*path, NEW_KEY),)), Term(paths=((*path, NEW_ENTRY),))
            for inner, data in nodes(value_at(self.values, path), path):
                if len(inner) == len(path) + 1 and data is not None:
                    yield Guard(True, [(Setting(inner, ABSENT),)]), Term(inner[-1]), Term(data, (inner,))

    def _term(self, expression: Expression, frame: _Frame) -> Term:
        if isinstance(expression, Constant):
            return Term(expression.value)
        if isinstance(expression, Fields):
            term = self._term(expression.of, frame)
            for name in expression.names:
                term = term.child(name)
            return term
        if isinstance(expression, Call):
            return self._call(expression.function, [self._term(e, frame) for e in expression.arguments], frame)
        return frame.variables.get(expression.name) or Term()

    def _call(self, name: str, arguments: list[Term], frame: _Frame) -> Term:
        first, second, third, *_ = *arguments, Term(), Term(), Term()
        if name in ("include", "template", "block") and isinstance(first.data, str) and first.data in self.defines:
            return self._include(first.data, self.defines[first.data], second)
        if name == ".Get" and isinstance(first.data, str):
            return Term(self.read(first.data))
        if name == "tpl" and isinstance(first.data, str) and not first.paths and not first.pieces:
            return self._include(first.data, syntax.parse(first.data).body, second)
        if name == "tpl":
            return self._tpl(first, second)
        if name == "set":
            if first.paths and isinstance(second.data, str):
                first.entries.setdefault(second.data, first.child(second.data))
            _assign(first.entries, str(second.data), third, frame)
            return first
        return functions.call(name, arguments)

    def _include(self, name: str, body: Sequence[Node], context: Term) -> Term:
        if self._including.count(name) > 1:
            return Term()
        frame = _Frame(ChainMap({".": context, "$": context}), [])
        self._including.append(name)
        self._run(body, frame)
        self._including.pop()
        return text_from(frame.output or [Piece("")])

    def _tpl(self, text: Term, context: Term) -> Term:
        """Models `tpl`. The value itself is printed here, and so are those that the templates in it name."""
        sources = [data for path in text.paths for _, data in nodes([value_at(self.values, path)])]
        inner = [self._include(s, syntax.parse(s).body, context) for s in sources if isinstance(s, str) and "{{" in s]
        holes = [piece for term in inner for piece in term.pieces if piece.paths]
        return replace(text, data=UNKNOWN, pieces=[*text.printed(), *holes]) if inner else text


def _assign(holder: Any, name: str, term: Term, frame: _Frame) -> None:
    """Assigns a template variable. What is assigned under a condition joins what was there."""
    if name in holder and any(guard.flips or not guard.holds for guard in frame.guards):
        deciding = next((guard for guard in frame.guards if guard.holds is False), frame.guards[-1])
        term = either(Guard(all_hold(frame.guards), deciding.flips), term, holder[name])
    holder[name] = term
