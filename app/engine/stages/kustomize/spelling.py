"""What the build rewrites is written as the repo spells it: a reference without prefix and hash, a var unexpanded."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from app.engine.stages.kustomize.selecting import Trace
from app.kube import FieldChange, Key, Obj


def declared_names(rendered: Mapping[Trace, Obj]) -> dict[str, str]:
    """Final name -> declared name, where they differ."""
    names = {obj["metadata"]["name"]: trace.names[0].name for trace, obj in rendered.items()}
    return {final: declared for final, declared in names.items() if final != declared}


def as_declared(value: Any, names: Mapping[str, str], key: Any = "") -> Any:
    if isinstance(value, dict):
        return {name: as_declared(child, names, name) for name, child in value.items()}
    if isinstance(value, list):
        return [as_declared(item, names, key) for item in value]
    if isinstance(value, Key):
        return Key(tuple((name, as_declared(part, names, name)) for name, part in value.pairs))
    is_reference = isinstance(value, str) and str(key).lower().endswith(("name", "names"))
    return names.get(value, value) if is_reference else value


def field_as_declared(field: FieldChange, names: Mapping[str, str]) -> FieldChange:
    old, new = (as_declared(value, names, field.path[-1]) for value in (field.old, field.new))
    path, followers = (tuple(as_declared(step, names) for step in steps) for steps in (field.path, field.followers))
    return replace(field, path=path, old=old, new=new, followers=followers)


def keeping_lines(written: str, old: str, new: str) -> str:
    """Lines of a text that the build rewrites, as it does for `vars`, stay as they are written."""
    lines, rendered = written.splitlines(keepends=True), str(old).splitlines(keepends=True)
    spelling = dict(zip(rendered, lines, strict=True)) if len(lines) == len(rendered) > 1 else {}
    return "".join(spelling.get(line, line) for line in new.splitlines(keepends=True))
