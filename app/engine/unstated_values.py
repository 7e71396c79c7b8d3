"""A chart with values files beside it, where nobody has said which the cluster runs. Yeke does not guess."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.engine.obstacles import covers
from app.engine.scope import Scope, SourceSettings, ValuesFile
from app.engine.stage import Found, Source
from app.engine.survey import Survey, survey
from app.engine.unexplained import is_rendered
from app.engine.workspace import Workspace, joined
from app.kube import ABSENT, Change, Identity, differences, is_secret
from app.kube.identity import is_meant
from app.messages import Failure, Message, message

_MAX_FILES = 20  # that are tried for one chart


def check(repo: Survey, found: Found | None, identity: Identity, change: Change) -> None:
    """Raises `Failure` naming the files that fit, unless no other values can have a say in the object."""
    if change.before is None:
        return
    trusts_own = repo.workspace.scope.assumes_own_values
    for source in _open(repo, found):
        if trusts_own and found and all(is_rendered(found.declared.obj, change, field) for field in change.fields):
            continue
        fitting = _fitting(repo, source, identity, change) if not found or found.source == source else []
        own = joined(source.path, "values.yaml")
        if [file for file in fitting if file != own] or (found and not trusts_own):
            files = ", ".join(fitting or [own, *source.values_beside[:_MAX_FILES]])
            raise Failure("ambiguous.values", object=identity, source=source, files=files)


def advised(repo: Survey, changes: Sequence[tuple[Change, Identity]]) -> tuple[Survey, list[Message]]:
    """Returns the repo as if the settings named the file that the model suggests, if no other fits the cluster."""
    workspace, adviser = repo.workspace, repo.workspace.tools.adviser
    for change, identity in changes if adviser and not workspace.scope.entries else ():
        found = next(iter(repo.find(identity)), None)
        offered = {file: source for source in _open(repo, found) for file in source.values_beside}
        if adviser and offered and change.before and not is_secret(change.obj):
            answer = adviser("values_file", identity, sorted(offered)) or ""
            if answer in offered and _fitting(repo, offered[answer], identity, change) == [answer]:
                scope = _stating(workspace, offered[answer], answer)
                return survey(workspace.tree, scope, workspace.tools), [message("advised_values", file=answer)]
            break
    return repo, []


def _open(repo: Survey, found: Found | None) -> list[Source]:
    """Returns the charts whose values are not settled.

    An object that no source renders may be one that only an environment's values switch on.
    """
    sources = found.source.lineage if found else repo.sources
    return [source for source in sources if source.values_beside and not source.excluded]


def _stating(workspace: Workspace, source: Source, file: str) -> Scope:
    stated = workspace.settings(source.path)
    own = next((s for s in stated if not s.values and s.namespace == source.namespace), SourceSettings(source.path))
    others = (settings for settings in workspace.scope.sources if settings is not own)
    return replace(workspace.scope, sources=(*others, replace(own, values=(ValuesFile(file),))))


def _fitting(repo: Survey, source: Source, identity: Identity, change: Change) -> list[str]:
    """Returns the files with which the chart gives the changed fields' live values, and departs least from the rest."""
    departures = dict(_departures(repo, source, identity, change))
    return [file for file, count in departures.items() if count == min(departures.values())]


def _departures(repo: Survey, source: Source, identity: Identity, change: Change) -> Iterator[tuple[str, int]]:
    from app.engine.stages.helm.layers import FileLayer

    helm = source.stages[0]
    for file in (None, *source.values_beside[:_MAX_FILES]):
        own, *extra = helm.layers  # type: ignore[attr-defined]
        tried = replace(source, stages=(replace(helm, layers=(own, *([FileLayer(file)] if file else []), *extra)),))  # type: ignore[type-var]
        try:
            objects = tried.render(repo.workspace).objects
        except Failure:
            continue
        for declared in (one for one in objects if is_meant(one.identity, identity)):
            if all(is_rendered(declared.obj, change, field) for field in change.fields):
                differing = (d for d in differences(declared.obj, change.obj, change.schema) if d.old is not ABSENT)
                yield file or str(own), sum(not covers(d.new, d.old, change.schema, d.path) for d in differing)
