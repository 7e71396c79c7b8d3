"""When no declaration has an object's identity: "nothing matches" is kept apart from "could not look"."""

import re
from collections.abc import Iterator

from app.engine import mounts, obstacles
from app.engine.sources.declaration import may_point_at_folders
from app.engine.stage import Found, Source
from app.engine.survey import Survey
from app.engine.workspace import KUSTOMIZATION_NAMES, MAX_FILE_BYTES, Workspace
from app.kube import Change, Identity, Obj, is_secret, placeholders, same, value_at
from app.kube.managers import is_mark
from app.kube.name_hash import without_hash
from app.messages import Failure, Message


def check_could_look(survey: Survey, identity: Identity, change: Change) -> None:
    """Raises `Failure` unless every place that might declare the object could be read."""
    _check_all_was_read(survey, identity, change)
    for _, declared in survey.of_kind(identity.kind):
        # A name that is all placeholder fits every object, and would keep any new one of its kind out.
        is_named = change.before or placeholders.PLACEHOLDER.sub("", declared.identity.name)
        if is_named and placeholders.may_stand_for(declared.identity, identity):
            raise Failure("placeholder.identity", object=identity, file=declared.file)
    for _, declared in survey.objects:
        if obstacles.may_hide(declared, change.obj):
            raise Failure("encrypted.identity", object=identity, file=declared.file)
    for found in _under_other_hashes(survey, identity) if change.before else ():
        check_last_word(survey, found, change)


def check_last_word(survey: Survey, found: Found, change: Change) -> None:
    """Raises `Failure` where an edit to the source would not reach the cluster, or would be overridden on the way."""
    workspace, source = survey.workspace, found.source
    if source.pinned:
        raise Failure.of(source.pinned.leading_to("not_tracked.source", source=source))
    render = survey.graph.result(source)
    if found.declared in render.objects:
        at = render.objects.index(found.declared)
        for back, stage in enumerate(reversed(source.stages)):
            if len((own := render.back(back)).objects) == len(render.objects):
                stage.check(workspace, source, own, own.objects[at], change)
    is_narrowed = workspace.top_of(source.path) != mounts.of(source.path)
    if is_narrowed and not workspace.scope.entries and workspace.folders_with(*KUSTOMIZATION_NAMES):
        from app.engine.stages.kustomize.above import check_builders

        check_builders(workspace, source, found.declared, change)


def in_failed_sources(survey: Survey, identity: Identity) -> list[str]:
    """Returns the files that declare the object, as far as that can be told without a render."""
    failed = (source for source, why in survey.unread.items() if why.code == "render_failed")
    return [f for s in failed for stage in s.stages for f in stage.declaring_files(survey.workspace, s, identity)]


def in_another_repo(survey: Survey, identity: Identity) -> Message | None:
    """Returns the reason that names a source for the object's namespace whose files are in another repo."""
    for source, why in survey.failures.items():
        is_elsewhere = why.key in ("not_declared.other_repo", "not_declared.artifact")
        if is_elsewhere and source.deploys and source.namespace in (None, identity.namespace):
            return why.leading_to("not_declared.source", object=identity, source=source)
    return None


def might_declare(survey: Survey, source: Source, identity: Identity, obj: Obj) -> bool:
    """Returns whether a source that could not be rendered might have yielded the object, or led to one that does."""
    workspace = survey.workspace
    if may_point_at_folders(workspace, source):
        return True
    if source.declaration and source.namespace and (source.problem or source.layout == "helm"):
        return identity.namespace in ("", source.namespace) or _is_marked(obj)
    return all(stage.might_declare(workspace, source, identity) for stage in source.stages)


def _is_marked(obj: Obj) -> bool:
    """Returns whether a tool has deployed the object. A release can put one into any namespace."""
    marks = ((part, key) for part in ("labels", "annotations") for key in obj["metadata"].get(part) or ())
    return any(is_mark(("metadata", *mark)) or mark[1] == "helm.sh/chart" for mark in marks)


def _might_take(survey: Survey, source: Source, identity: Identity) -> bool:
    """Returns whether a source that could not be rendered might be the place for a new object."""
    if source.layout == "helm" or (source.problem and source.declaration and not source.has_folder):
        return False
    names = [name for name in (identity.namespace, identity.name) if name]
    is_named = any(mentions(survey.workspace, file, name) for file in source.files for name in names)
    return is_named or source.namespace == identity.namespace or not _is_served(survey, identity)


def _is_served(survey: Survey, identity: Identity) -> bool:
    return any(declared.identity.namespace == identity.namespace for _, declared in survey.objects)


def in_unused_file(survey: Survey, identity: Identity) -> str | None:
    return next(
        (file for file in survey.discovered.unused if mentions(survey.workspace, file, identity.kind, identity.name)),
        None,
    )


def namesake(survey: Survey, identity: Identity) -> Found | None:
    """Returns a declaration that would be the object, if its source had another default namespace."""
    named = survey.namesakes(identity)
    return next((found for found in named if not found.declared.obj["metadata"].get("namespace")), None)


def under_a_newer_hash(survey: Survey, identity: Identity, change: Change) -> Found | None:
    """Returns the generated object that already has the change, and so another hash in its name."""
    for found in _under_other_hashes(survey, identity) if change.fields and not is_secret(change.obj) else ():
        says_it = all(same(value_at(found.declared.obj, field.path), field.new) for field in change.fields)
        if says_it and identity.name != found.declared.stem:
            return found
    return None


def _under_other_hashes(survey: Survey, identity: Identity) -> Iterator[Found]:
    """Yields the generated objects that would be this one with another hash, or with none."""
    for found in survey.of_kind(identity.kind):
        declared = found.declared
        if (
            declared.stem == without_hash(identity.name, identity.kind)
            and declared.identity._replace(name=identity.name) == identity
        ):
            yield found


def _check_all_was_read(survey: Survey, identity: Identity, change: Change) -> None:
    scope = survey.workspace.scope
    if (fault := scope.why_unreachable(scope.unreachable)) and (change.before or not _is_served(survey, identity)):
        raise Failure.of(fault)
    for source, why in survey.unread.items():
        is_possible = might_declare(survey, source, identity, change.obj)
        if is_possible and (change.before or _might_take(survey, source, identity)):
            code = why.code if why.code in ("remote_input", "limit") else "render_failed"
            raise Failure.of(why.leading_to(f"{code}.not_searched", object=identity, source=source))
    for note in survey.discovered.notes:
        if note.code == "unreadable_file" and mentions(
            survey.workspace, note.params.get("file", "."), identity.kind, identity.name
        ):
            code = "limit" if note.key.endswith("too_large") else "render_failed"
            raise Failure(f"{code}.skipped", object=identity, file=note.params["file"])
        if note.key.startswith("unreadable_file.parent") and _may_be_renamed(survey, identity):
            raise Failure("render_failed.skipped", object=identity, file=note.params["file"])


def _may_be_renamed(survey: Survey, identity: Identity) -> bool:
    """Returns whether another namespace, prefix or suffix would make a declaration this object's."""
    kindred = (declared for _, declared in survey.of_kind(identity.kind))
    return any((declared.stem or declared.identity.name) in identity.name for declared in kindred)


def mentions(workspace: Workspace, file: str, *names: str) -> bool:
    """Returns whether a file, which may not be valid YAML, has all these words."""
    if (real := workspace.resolve(file)) is None or real not in workspace.tree.blobs:
        return False
    if workspace.tree.blobs[real].size > 8 * MAX_FILE_BYTES:
        return True
    content = workspace.tree.read(real).replace(b"\0", b"")  # good enough for ASCII in UTF-16
    words = (rb"(?<![\w.-])%b(?![\w.-])" % re.escape(word.encode()) for word in names)
    return all(re.search(word, content) for word in words)
