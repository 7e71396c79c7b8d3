"""A reference is written with its target's declared name, so that the build goes on adding prefix and hash to it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from app.engine.kustomize.subject import Site
from app.engine.objects import FieldChange, Key


def declared_names(site: Site) -> dict[str, str]:
    """Final name -> declared name, where they differ."""
    names = {obj["metadata"]["name"]: trace.names[0].name for trace, obj in site.paired.rendered.items()}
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
