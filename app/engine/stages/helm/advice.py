"""Asks the model which values file a cluster uses, where the settings do not say, and checks its answer."""

from collections.abc import Sequence
from dataclasses import replace

from app.engine.layout import Source
from app.engine.obstacles import covers
from app.engine.scope import ValuesFile
from app.engine.stages.helm.discovery import other_values_files
from app.engine.survey import Survey, survey
from app.kube import ABSENT, Change, Identity, differences, is_secret
from app.messages import Message, message


def advised(repo: Survey, changes: Sequence[tuple[Change, Identity]]) -> tuple[Survey, list[Message]]:
    """The repo as if the settings named the suggested file, provided that it then renders what the cluster has."""
    live = [(change, identity) for change, identity in changes if change.before and not is_secret(change.obj)]
    adviser = repo.workspace.tools.adviser
    for change, identity in live:
        if adviser and (offered := _open_files(repo, identity)):
            answer = adviser("values_file", identity, sorted(offered))
            other = _with(repo, offered[answer], answer) if answer and answer in offered else None
            if other and _is_borne_out(repo, other, change, identity):
                return other, [message("advised_values", file=answer)]
            break
    return repo, []


def _open_files(repo: Survey, identity: Identity) -> dict[str, Source]:
    """An object that no source renders may be one that only an environment's values switch on."""
    sources = [found.source for found in repo.find(identity)] or repo.sources
    charts = [
        s for s in sources if s.layout == "helm" and not (s.settings.values or s.settings.chart or s.settings.exclude)
    ]
    return {file: source for source in charts for file in other_values_files(repo.workspace, source)}


def _with(repo: Survey, source: Source, file: str) -> Survey:
    workspace = repo.workspace
    others = (settings for settings in workspace.scope.sources if settings is not source.settings)
    stated = (*others, replace(source.settings, values=(ValuesFile(file),)))
    return survey(workspace.tree, replace(workspace.scope, sources=stated), workspace.tools)


def _is_borne_out(repo: Survey, other: Survey, change: Change, identity: Identity) -> bool:
    """Another environment's file shows itself by rendering something that neither the cluster nor the defaults have."""
    with_file, without = (_departures(one, change, identity) for one in (other, repo))
    return with_file is not None and with_file <= (without or set())


def _departures(repo: Survey, change: Change, identity: Identity) -> set[str] | None:
    """What the repo renders and the live object does not have. None unless the repo renders the object, once."""
    found = repo.find(identity)
    if len(found) != 1:
        return None
    differing = differences(found[0].declared.obj, change.obj, change.schema)
    firm = (d for d in differing if d.old is not ABSENT and not repo.is_volatile(found[0], d.path))
    return {repr((d.path, d.old)) for d in firm if not covers(d.new, d.old, change.schema, d.path)}
