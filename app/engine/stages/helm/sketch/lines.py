"""Reads what a template might print as YAML, by its indentation, so that each line has a place in an object."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from app.engine.stages.helm.sketch.terms import Guard, Piece

HOLE = "\0"
_START = re.compile(r"""( *)((?:- +|-$)*)(?:("[^"]*"|'[^']*'|[^\s"'{\[][^\s]*?):(?= |$))?""")
_FLOW_ENTRY = re.compile(r"""\}|"?(?P<key>[\w./-]+)"?: *(?:\{|(?P<value>"[^"]*"|[^,{}]+))""")


@dataclass(eq=False)
class Thing:
    """A document or an item of a list, with the lines that say which one it is."""

    place: tuple[str, ...] = ()
    names: list["TemplateLine"] = field(default_factory=list)
    kinds: list["TemplateLine"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class TemplateLine:
    place: tuple[str, ...]  # the keys that lead to it, its own included; HOLE for one that is not known
    things: tuple[Thing, ...]  # the document, and the items that it lies in
    key: list[Piece]
    value: list[Piece]
    guards: tuple[Guard, ...]

    @property
    def text(self) -> str:
        """The value as it is printed now, with HOLE for what is not known."""
        printed = [(piece, piece.is_printed if piece.guards != self.guards else True) for piece in self.value]
        texts = (p.text if certain and p.text is not None else HOLE for p, certain in printed if certain is not False)
        return "".join(texts).strip(" \"'")


@dataclass
class _Level:
    column: int
    key: str = ""
    item: Thing | None = None
    awaits_value: bool = False


def lines_of(pieces: Iterable[Piece]) -> list[TemplateLine]:
    reader = _LineReader()
    lines = (line for row in _rows(pieces) if (line := reader.read(row)))
    return [inner for line in lines for inner in _flow_entries(line) or [line]]


def _flow_entries(line: TemplateLine) -> list[TemplateLine]:
    """Returns a line for each scalar of a map in flow style, such as `{name: web, port: 80}`."""
    text, outer, found = "".join(map(_shape, line.value)), list[str](), []
    for entry in _FLOW_ENTRY.finditer(text) if HOLE in text and text.lstrip().startswith("{") else ():
        if entry["key"] is None:
            del outer[-1:]
        elif entry["value"] is None:
            outer.append(entry["key"])
        else:
            key, value = (_between(line.value, *entry.span(part)) for part in ("key", "value"))
            found.append(replace(line, place=(*line.place, *outer, entry["key"]), key=key, value=value))
    return found


class _LineReader:
    def __init__(self) -> None:
        self.document = Thing()
        self.levels: list[_Level] = []

    def read(self, row: list[Piece]) -> TemplateLine | None:
        text = "".join(map(_shape, row))
        if text.startswith("---"):
            self.document, self.levels = Thing(), []
        if not text.strip() or text.startswith("---") or not (start := _START.match(text)):
            return None
        if text.lstrip().startswith("#"):
            return self._line([], row, row)
        self._enter(len(start[1]), start[2], is_block=not start[3])
        key = _between(row, *start.span(3)) if start[3] else []
        if key:
            name = "".join(HOLE if piece.text is None else piece.text for piece in key).strip("\"'")
            self.levels.append(_Level(start.start(3), name, awaits_value=not text[start.end() :].strip()))
        line = self._line(key, _between(row, start.end(), len(text)), row)
        self._note_identity(line)
        return line

    def _enter(self, column: int, dashes: str, is_block: bool) -> None:
        """Moves to the nesting level of a new line.

        A list, or a value that is printed whole, may stand in the same column as its key.
        """
        while self.levels and self.levels[-1].column > column:
            self.levels.pop()
            if self.levels:
                self.levels[-1].awaits_value = False
        if self.levels and self.levels[-1].column == column and self.levels[-1].item and (dashes or is_block):
            self.levels.pop()
            if self.levels:
                self.levels[-1].awaits_value = True
        while self.levels and self.levels[-1].column == column:
            if self.levels[-1].awaits_value and (dashes or is_block):
                break
            self.levels.pop()
        self.levels += [_Level(column + dash.start(), item=Thing(self._place)) for dash in re.finditer("-", dashes)]

    @property
    def _place(self) -> tuple[str, ...]:
        return tuple(level.key for level in self.levels if not level.item)

    def _line(self, key: list[Piece], value: list[Piece], row: list[Piece]) -> TemplateLine:
        things = (self.document, *(level.item for level in self.levels if level.item))
        return TemplateLine(
            self._place, things, key, value, next(piece for piece in row if _shape(piece).strip()).guards
        )

    def _note_identity(self, line: TemplateLine) -> None:
        thing = line.things[-1]
        if line.key and line.place == ("kind",):
            thing.kinds.append(line)
        elif line.key and line.place == (*(thing.place or ("metadata",)), "name"):
            thing.names.append(line)


def _rows(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    row: list[Piece] = []
    for piece in pieces:
        first, *rest = [piece.text] if piece.paths or piece.text is None else piece.text.replace("\r", "").split("\n")
        row.append(piece._replace(text=first))
        for text in rest:
            yield row
            row = [piece._replace(text=text)]
    yield row


def _shape(piece: Piece) -> str:
    return HOLE if piece.paths or piece.text is None else piece.text


def _between(row: list[Piece], start: int, end: int) -> list[Piece]:
    found, at = [], 0
    for piece in row:
        shape = _shape(piece)
        if part := shape[max(start - at, 0) : max(end - at, 0)]:
            found.append(piece if shape == HOLE else piece._replace(text=part))
        at += len(shape)
    return found
