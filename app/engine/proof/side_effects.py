"""The only differences, besides the change itself, that a proof lets pass. Each is listed on the card."""

import re
from collections.abc import Mapping
from typing import Any

from app.engine.stage import Declared, Found, Render
from app.engine.survey import Survey
from app.kube import ABSENT, FieldChange, Identity, keys_of
from app.kube.identity import is_a_reconcilers
from app.kube.paths import is_label_or_annotation
from app.messages import Message, message

_NAME = re.compile(r"\w(?:[\w.-]*\w)?")


def renames(before: Render, after: Render) -> dict[Identity, str]:
    """Returns the new names of generated objects whose hash has changed."""
    now = {new.identity._replace(name=new.stem): new.identity.name for new in after.objects if new.stem}
    names = {old.identity: now.get(old.identity._replace(name=old.stem)) for old in before.objects if old.stem}
    return {identity: name for identity, name in names.items() if name and name != identity.name}


def names_in(namespace: str, before: Render, renames: Mapping[Identity, str]) -> dict[str, str]:
    """Maps old names to new ones for the references in one namespace, whose own objects come before namesakes."""
    own = (old.identity for old in before.objects if old.stem and old.identity.namespace == namespace)
    names = {identity.name: renames.get(identity, identity.name) for identity in (*renames, *own)} if renames else {}
    return {old: new for old, new in names.items() if old != new}


def renamed(value: Any, names: Mapping[str, str]) -> Any:
    if not names:
        return value
    if isinstance(value, dict):
        return {key: renamed(child, names) for key, child in value.items()}
    if isinstance(value, list):
        return [renamed(item, names) for item in value]
    if isinstance(value, str) and any(old in value for old in names):  # a var can put a name into a longer text
        return _NAME.sub(lambda found: names.get(found[0], found[0]), value)
    return value


def unlinked(value: Any, aliases: Mapping[str, str]) -> Any:
    """Returns the value with each reference to a deleted object in one spelling, rewritten by the build or not."""
    if isinstance(value, dict):
        is_reference = isinstance(value.get("name"), str) and value["name"] in aliases
        return {key: unlinked(child, aliases) for key, child in value.items() if key != "namespace" or not is_reference}
    if isinstance(value, list):
        return [unlinked(item, aliases) for item in value]
    return aliases.get(value, value) if isinstance(value, str) else value


def of_field(identity: Identity, change: FieldChange, stamps: bool) -> Message | None:
    """Returns the note for a difference that is a permitted side effect, or None.

    `change` leads from what was rendered to what was expected. `stamps` lets a new object gain metadata.
    """
    if not is_label_or_annotation(change.path):
        return None
    part, key = change.path[-2:]
    if part == "annotations" and "checksum" in str(key).lower():
        return message("side_effect.checksum", object=identity, key=key)
    if stamps and change.new is ABSENT:
        return message(f"side_effect.new_{part}", object=identity, key=key)
    if part == "labels" and key == "app.kubernetes.io/version":
        return message("side_effect.version", object=identity, key=key)
    return None


def of_declaration(was: Declared, now: Declared, change: FieldChange) -> Message | None:
    """Returns the note for an annotation in which an edited declaration repeats a value of its spec.

    The reconciler's own annotations steer it, so they do not pass.
    """
    *place, key = keys_of(change.path)
    if not is_a_reconcilers(*now.identity[:2]) or place != ["metadata", "annotations"]:
        return None
    before, after = change.new, change.old  # the change leads from what was rendered to what was expected
    if not all(isinstance(text, str) and text for text in (before, after)):
        return None
    spec_before, spec_after = (repr(one.obj.get("spec")) for one in (was, now))
    repeats_the_spec = before in spec_before and spec_after.count(after) > spec_before.count(after)
    if repeats_the_spec and not key.partition("/")[0].endswith(("argoproj.io", "fluxcd.io")):
        return message("side_effect.annotation", object=now.identity, key=key)
    return None


def of_values(survey: Survey, found: Found, change: FieldChange) -> Message | None:
    """Returns the note for an object that changes with the values that an admin has stated to lie in its file.

    If two sources read the file, one of them is another environment, and neither passes.
    """
    workspace, keys = survey.workspace, ".".join(keys_of(change.path))
    for file in (settings.values[-1] for settings in workspace.scope.sources if settings.values):
        real = workspace.resolve(file.path) or ""
        readers = [source for source in survey.graph.readers.get(real, ()) if source.layout != "helm"]
        if [source for source in readers if not source.excluded] == [found.source]:
            inner = ".".join(step for step in file.inner.split(".") if not step.isdecimal())
            at_path = found.declared.file == real and f"{keys}.".startswith(f"{inner}.")
            if at_path if inner else change.new == workspace.text(real):
                return message("side_effect.values", object=found.declared.identity, file=real)
    return None
