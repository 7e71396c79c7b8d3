"""Goals for deleted objects whose old declarations a revert brings back."""

from dataclasses import replace

from app.engine.goal import Goal
from app.engine.obstacles import covers
from app.engine.stage import Source
from app.engine.stages.plain import Plain
from app.engine.survey import Survey
from app.kube import ABSENT, Change, Identity, diff, show_path
from app.messages import Message, message


def goal(before: Survey, restored: Survey, change: Change, identity: Identity) -> Goal | None:
    """Returns the goal that the object comes out as the restored files declare it, if only those declare it."""
    found = restored.find(identity)
    if change.verb != "create" or len(found) != 1 or before.find(identity):
        return None
    source, declared = found[0]
    return Goal(change, declared.identity, [_home(before, source, declared.file)], declared.obj)


def _home(before: Survey, source: Source, file: str) -> Source:
    """Returns the source that is to render a restored file. One with a fixed list of files would not take it in."""
    known, stage = before.graph.sources.get(source.id), source.stages[0]
    has_fixed_files = isinstance(stage, Plain) and isinstance(stage.manifests, frozenset)
    if known is None or file in known.files or not has_fixed_files:
        return source
    files = frozenset([file])
    return replace(source, id=f"new:{file}", stages=(Plain(files),), files=files)


def notes(goal: Goal) -> list[Message]:
    """Names the fields in which the object had drifted from its declaration. They stay out of the repo."""
    created, schema = goal.change.obj, goal.change.schema
    drifted = [
        show_path(field.path)
        for field in diff(goal.wanted_like(created), created, schema)
        if field.new is not ABSENT and (field.old is ABSENT or not covers(field.new, field.old, schema, field.path))
    ]
    return [message("conflicting_declaration.restored", object=goal.identity, field=field) for field in drifted]
