"""What the build rewrites is written as the repo spells it: a reference without prefix and hash, a var unexpanded."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from app.engine.expressions import Expressions
from app.engine.stages.kustomize.selecting import Trace
from app.kube import FieldChange, Key, Obj

_VAR = re.compile(r"\$\([\w.-]+\)")


def declared_names(rendered: Mapping[Trace, Obj]) -> dict[str, str]:
    """Maps final names to declared names, where they differ."""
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


def keeping_vars(written: Any, edited: Any, field: FieldChange) -> Any:
    """Returns the edited value with each `$(VAR)` of the written one whose own part did not change."""
    try:
        return Expressions(_VAR, [field]).kept(written, edited)
    except LookupError:  # the cluster has another text than the repo renders, and the new one replaces it whole
        return edited
