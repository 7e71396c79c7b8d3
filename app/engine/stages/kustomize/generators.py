"""The keys of a generator: its literals, the lines of its env files, and its files."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from app.engine.draft import Draft
from app.engine.stages.kustomize.kustomization import Kustomization
from app.engine.stages.kustomize.spelling import keeping_vars
from app.engine.stages.kustomize.spot import Spot
from app.engine.stages.kustomize.steps import Step
from app.engine.workspace import folder_of, joined
from app.kube import ABSENT, FieldChange
from app.messages import Failure

_LINE = re.compile(
    r"(?:^|(?<=\A\ufeff))[ \t]*(?P<key>[^\s#=\ufeff][^=\r\n]*)=(?P<value>[^\r\n]*)(?:\r?\n)?", re.MULTILINE
)


class DataKey(NamedTuple):
    name: str
    value: str
    spot: Spot
    write: Callable[[Draft, FieldChange], None]
    variant: str


def env_entries(generator: Spot) -> list[Spot]:
    return [*generator.field("envs"), *filter(None, [generator.field("env")])]


def files_of(kustomization: Kustomization, generator: Spot) -> list[str]:
    named = [
        *(entry.text for entry in env_entries(generator)),
        *(_split(entry)[1] for entry in generator.field("files")),
    ]
    return [real for path in named if (real := kustomization.real(path))]


def keys_of(step: Step) -> Iterator[DataKey]:
    kustomization = step.layer.kustomization
    for literal in step.spot.field("literals"):
        name, _, value = literal.text.partition("=")
        yield DataKey(name, value, literal, partial(_write_literal, literal), "literal")
    for entry in env_entries(step.spot):
        file = kustomization.real(entry.text) or ""
        for line in _LINE.finditer(_text(kustomization, file)):
            yield DataKey(line["key"], line["value"], Spot(file, None), partial(_write_line, file, line), "env_file")
    for entry in step.spot.field("files"):
        name, path = _split(entry)
        file = kustomization.real(path) or ""
        yield DataKey(name, "", Spot(file, None), partial(_write_file, step, entry, file), "generator_file")


def add_key(step: Step, draft: Draft, field: FieldChange) -> None:
    """Adds a key to a generator where its neighbours are, as far as that can hold the value."""
    name, generator, kustomization = str(field.path[-1]), step.spot, step.layer.kustomization
    is_line = _is_line(field.new)
    envs = [file for entry in env_entries(generator) if (file := _own_file(step, entry.text))]
    files = [file for entry in generator.field("files") if (file := _own_file(step, _split(entry)[1]))]
    file = joined(folder_of(files[-1]) if files else kustomization.folder, name)
    if is_line and envs and not generator.field("literals"):
        draft.edit(envs[-1], partial(_with_line, f"{name}={field.new}"))
    elif not is_line and files and file not in draft.workspace.tree.blobs and not draft.workspace.files_under(file):
        draft.edits[file] = field.new.encode()
        generator.field("files").append(
            draft, kustomization.reference_to(file, [_split(e)[1] for e in generator.field("files")])
        )
    else:
        generator.field("literals").append(draft, f"{name}={_quoted(field.new, '')}")


def _own_file(step: Step, reference: str) -> str | None:
    real = step.layer.kustomization.real(reference)
    return (
        real if real and not reference.startswith("../") and step.layer.kustomization.workspace.in_scope(real) else None
    )


def _split(entry: Spot) -> tuple[str, str]:
    name, _, path = entry.text.rpartition("=")
    return name or path.rpartition("/")[2], path


def _text(kustomization: Kustomization, file: str) -> str:
    try:
        return kustomization.workspace.text(file)
    except Failure:
        return ""


def _remove_entry(draft: Draft, entry: Spot) -> None:
    (entry if entry.parent is None or len(entry.parent.value) > 1 else entry.parent).remove(draft)


def _write_literal(literal: Spot, draft: Draft, field: FieldChange) -> None:
    name, _, old = literal.text.partition("=")
    if field.new is ABSENT:
        _remove_entry(draft, literal)
    else:
        literal.set(draft, f"{name}={_quoted(field.new, _quote_of(old))}")


def _quote_of(value: str) -> str:
    return value[0] if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"" else ""


def _quoted(value: str, quote: str) -> str:
    """Returns a literal's value in quotes, if it needs them. Kustomize takes one pair off."""
    quote = quote or _quote_of(value)
    return f"{quote}{value}{quote}"


def _write_line(file: str, line: re.Match[str], draft: Draft, field: FieldChange) -> None:
    text = line.string
    if field.new is ABSENT:
        before = text[: line.start()]
        before = before if line[0].endswith("\n") else before.removesuffix("\n").removesuffix("\r")
        draft.edit(file, lambda _: before + text[line.end() :])
    elif _is_line(field.new):
        draft.edit(file, lambda _: text[: line.start("value")] + field.new + text[line.end("value") :])


def _is_line(value: str) -> bool:
    """Returns whether an env file can hold the value, which takes that it has no line break."""
    return "\n" not in value and "\r" not in value


def _with_line(line: str, text: str) -> str:
    """Returns an env file's text with the line added after the last one that sets a key."""
    newline = "\r\n" if "\r\n" in text else "\n"
    ends = [found.end("value") for found in _LINE.finditer(text)]
    if ends:
        return text[: ends[-1]] + newline + line + text[ends[-1] :]
    return text + ("" if text.endswith("\n") or not text.lstrip("\ufeff") else newline) + line + newline


def _write_file(step: Step, entry: Spot, file: str, draft: Draft, field: FieldChange) -> None:
    if field.new is not ABSENT:
        draft.edit(file, lambda text: keeping_vars(text, field.new, field))
        return
    _remove_entry(draft, entry)
    uses = (other for other in step.layer.steps if other.kind == "generator")
    if sum(files_of(step.layer.kustomization, other.spot).count(file) for other in uses) == 1:
        draft.delete(file)
