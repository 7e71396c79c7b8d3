"""A proof counts only if it is about what is deployed. This checks the repo's render against the live object."""

from collections.abc import Callable, Iterable, Set

from app.engine.obstacles import covers
from app.engine.stage import Found
from app.engine.survey import Survey, survey
from app.engine.tree import Tree
from app.kube import ABSENT, Change, FieldChange, Identity, Key, Obj, located, show_path, value_at
from app.kube.managers import Ownership
from app.messages import Failure

# Gives the repo as it was before each recent commit to one of these files, the latest first.
History = Callable[[Set[str]], Iterable[Tree]]


def check(repo: Survey, found: Found, identity: Identity, change: Change, history: History) -> None:
    """Raises `Failure` where a reconciler wrote a value that the repo does not give, and did not give lately.

    The reconciler then has an input that Yeke does not know, and would undo the change. A value that a person set by
    hand, or that comes from a commit which the next one has not replaced yet, is no such sign.
    """
    ownership = Ownership(change.obj)
    fields = [field for field in change.fields if not is_rendered(found.declared.obj, change, field)]
    fields = [f for f in fields if _is_the_reconcilers(ownership, found, f) and not repo.is_volatile(found, f.path)]
    workspace, files = repo.workspace, {file for source in found.source.lineage for file in source.files}
    for tree in history(files) if fields else ():
        then = survey(tree, workspace.scope, workspace.tools).find(identity)
        if not (fields := [f for f in fields if not any(is_rendered(one.declared.obj, change, f) for one in then)]):
            return
    if fields:
        why = Failure("unexplained", field=show_path(fields[0].path), object=identity, source=found.source).message
        raise Failure.of(found.source.unknown[0].leading_to(why.key, **why.params) if found.source.unknown else why)


def is_rendered(declared: Obj, change: Change, field: FieldChange) -> bool:
    """Returns whether the declaration gives the field's live value. A field that is being added has none to give."""
    held = value_at(declared, field.path)
    return field.old is ABSENT or (held is not ABSENT and covers(field.old, held, change.schema, field.path))


def _is_the_reconcilers(ownership: Ownership, found: Found, field: FieldChange) -> bool:
    authors, declared = ownership.authors(field.path), found.declared.obj
    if not authors:
        return bool(found.source.unknown) and value_at(declared, field.path) is not ABSENT
    is_partly_by_hand = isinstance(field.old, dict | list) and any(author.is_person for author in authors)
    if not authors[0].is_reconciler or "first-apply" in authors[0].name or is_partly_by_hand:
        return False
    if value_at(declared, field.path) is not ABSENT:
        return True
    # Helm 3 also owns the defaults that the server filled in. A list's item or a map's entry is never one of those.
    lacks_item = any(isinstance(step, Key) for step in field.path[len(located(declared, field.path)) :])
    is_entry = field.path[-2:-1] in (("labels",), ("annotations",), ("data",), ("limits",))
    is_scaled = field.path == ("spec", "replicas") and field.old != 1
    return ownership.is_stated(field.path) or lacks_item or is_entry or is_scaled
