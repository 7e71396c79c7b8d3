"""The only differences, besides the change itself, that a proof lets pass. Each is listed on the card."""

from collections.abc import Mapping
from typing import Any

from app.engine.layout import Render
from app.engine.objects import ABSENT, FieldChange, Identity
from app.engine.survey import Found, Survey
from app.messages import Message, message


def renames(before: Render, after: Render) -> dict[str, str]:
    """Old name -> new name of generated objects. A reference to one that is gone loses its hash."""
    now = {declared.identity._replace(name=declared.stem): declared for declared in after.objects if declared.stem}
    names: dict[str, str] = {}
    for old in (declared for declared in before.objects if declared.stem):
        new = now.get(old.identity._replace(name=old.stem))
        # The two differ where a kustomization above the scope adds a prefix or suffix.
        own = old.obj["metadata"]["name"]
        names[own] = new.obj["metadata"]["name"] if new else own.rpartition("-")[0]
        names[old.identity.name] = new.identity.name if new else old.stem
    return {old: new for old, new in names.items() if old != new}


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    if not names:
        return value
    if isinstance(value, dict):
        return {key: renamed(child, names) for key, child in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    for old in sorted(names, key=len, reverse=True) if isinstance(value, str) else ():
        value = value.replace(old, names[old])
    return value


def of_renames(before: Render, after: Render, names: Mapping[str, str]) -> list[Message]:
    generated = {declared.identity.name for declared in after.objects if declared.stem}
    moved = [declared.identity for declared in before.objects if names.get(declared.identity.name) in generated]
    return [message("side_effect.name_hash", object=identity, name=names[identity.name]) for identity in moved]


def of_field(identity: Identity, change: FieldChange, stamps: bool) -> Message | None:
    """`change` leads from what was rendered to what was expected. `stamps` lets a new object gain metadata."""
    *_, holder, part, key = ("", "", "", *change.path)
    if holder != "metadata" or part not in ("labels", "annotations"):
        return None
    if part == "annotations" and "checksum" in str(key).lower():
        return message("side_effect.checksum", object=identity, key=key)
    if stamps and change.new is ABSENT:
        return message(f"side_effect.new_{part}", object=identity, key=key)
    if part == "labels" and key == "app.kubernetes.io/version":
        return message("side_effect.version", object=identity, key=key)
    return None


def of_values(survey: Survey, found: Found, change: FieldChange) -> Message | None:
    """The object that hands a chart its values changes with them: a release object, or a ConfigMap made of the file.

    If two sources read the file, one of them is another environment, and neither passes.
    """
    workspace, keys = survey.workspace, ".".join(step for step in change.path if isinstance(step, str))
    for file in (source.settings.values[-1] for source in survey.sources if source.settings.values):
        real = workspace.resolve(file.path) or ""
        readers = [source for source in survey.discovered.readers.get(real, ()) if source.layout != "helm"]
        if [source for source in readers if not source.settings.exclude] == [found.source]:
            inner = ".".join(step for step in file.inner.split(".") if not step.isdecimal())
            at_path = found.declared.file == real and f"{keys}.".startswith(f"{inner}.")
            if at_path if inner else change.new == workspace.text(real):
                return message("side_effect.values", object=found.declared.identity, file=real)
    return None
