"""When no declaration has an object's identity: "nothing matches" is kept apart from "could not look"."""

import re
from collections.abc import Iterator

from app.engine import obstacles
from app.engine.layouts import layout_named
from app.engine.survey import Found, Survey
from app.engine.workspace import MAX_FILE_BYTES, Workspace
from app.kube import Change, Identity, is_secret, placeholders, same, value_at
from app.messages import Failure


def check_could_look(survey: Survey, identity: Identity, change: Change) -> None:
    """Raises `Failure` unless every place that might declare the object could be read."""
    _check_all_was_read(survey, identity)
    for _, declared in survey.renders.by_kind.get(identity.kind, ()):
        # A name that is all placeholder fits every object, and would keep any new one of its kind out.
        is_named = change.before or placeholders.PLACEHOLDER.sub("", declared.identity.name)
        if is_named and placeholders.may_stand_for(declared.identity, identity):
            raise Failure("placeholder.identity", object=identity, file=declared.file)
    for _, declared in survey.objects:
        if obstacles.may_hide(declared, change.obj):
            raise Failure("encrypted.identity", object=identity, file=declared.file)
    for found in _under_other_hashes(survey, identity) if change.before else ():
        layout_named(found.source.layout).check(survey.workspace, *found, change)


def in_failed_sources(survey: Survey, identity: Identity) -> list[str]:
    """The files that declare the object, as far as that can be told without a render."""
    failed = (source for source, why in survey.failures.items() if why.code == "render_failed")
    return [file for s in failed for file in layout_named(s.layout).declaring_files(survey.workspace, s, identity)]


def in_unused_file(survey: Survey, identity: Identity) -> str | None:
    return next((file for file in survey.discovered.unused if _mentions(survey.workspace, file, identity)), None)


def namesake(survey: Survey, identity: Identity) -> Found | None:
    """One that would be the object, if its source had another default namespace."""
    named = survey.namesakes(identity)
    return next((found for found in named if not found.declared.obj["metadata"].get("namespace")), None)


def under_a_newer_hash(survey: Survey, identity: Identity, change: Change) -> Found | None:
    """A generated object is renamed by the very edit that reflects it. Only that case counts as the same object."""
    for found in _under_other_hashes(survey, identity) if change.fields and not is_secret(change.obj) else ():
        says_it = all(same(value_at(found.declared.obj, field.path), field.new) for field in change.fields)
        if says_it and identity.name != found.declared.stem:
            return found
    return None


def _under_other_hashes(survey: Survey, identity: Identity) -> Iterator[Found]:
    """The generated objects that would be this one with another hash, or with none."""
    for found in survey.renders.by_kind.get(identity.kind, ()):
        declared = found.declared
        stem = identity.name.rpartition("-")[0] if len(identity.name) == len(declared.identity.name) else identity.name
        if stem and declared.stem == stem and declared.identity._replace(name=identity.name) == identity:
            yield found


def _check_all_was_read(survey: Survey, identity: Identity) -> None:
    for source, why in survey.failures.items():
        if layout_named(source.layout).might_declare(survey.workspace, source, identity):
            code = why.code if why.code in ("remote_input", "limit") else "render_failed"
            raise Failure.of(why.leading_to(f"{code}.not_searched", object=identity, source=source))
    for note in survey.notes:
        if note.code == "unreadable_file" and _mentions(survey.workspace, note.params.get("file", "."), identity):
            code = "limit" if note.key.endswith("too_large") else "render_failed"
            raise Failure(f"{code}.skipped", object=identity, file=note.params["file"])
        if note.key.startswith("unreadable_file.parent") and _may_be_renamed(survey, identity):
            raise Failure("render_failed.skipped", object=identity, file=note.params["file"])


def _may_be_renamed(survey: Survey, identity: Identity) -> bool:
    """Whether another namespace, prefix or suffix would make a declaration this object's."""
    kindred = (declared for _, declared in survey.renders.by_kind.get(identity.kind, ()))
    return any((declared.stem or declared.identity.name) in identity.name for declared in kindred)


def _mentions(workspace: Workspace, file: str, identity: Identity) -> bool:
    if (real := workspace.resolve(file)) is None or real not in workspace.tree.blobs:
        return False
    if workspace.tree.blobs[real].size > 8 * MAX_FILE_BYTES:
        return True
    content = workspace.tree.read(real).replace(b"\0", b"")  # good enough for ASCII in UTF-16
    words = (rb"(?<![\w.-])%b(?![\w.-])" % re.escape(word.encode()) for word in (identity.kind, identity.name))
    return all(re.search(word, content) for word in words)
