"""Which sources a new object is offered to."""

from collections.abc import Set

from app.engine import mounts
from app.engine.placing import Affinity, affinity, collecting_file
from app.engine.scope import SourceSettings
from app.engine.sources.discovered import start
from app.engine.stage import Arrival, Source
from app.engine.stages.plain import Plain
from app.engine.survey import Survey
from app.kube import Identity, Obj
from app.messages import Failure

_MAX_HOMES = 3
_MAX_CHOICES = 6  # each costs a render
_STRANGER = Affinity(namespace=0, name=0, app=False, kind=False)


def homes(survey: Survey, identity: Identity, manifest: Obj, taken: Set[str], chosen_id: str | None) -> list[Source]:
    """Returns the likeliest first, or only the one that the operator chose. Raises `Failure` rather than guess."""
    if chosen_id:
        source = survey.graph.sources.get(chosen_id)
        if source is None or source not in survey.graph.renders or source.pinned or not source.deploys:
            raise Failure("no_place", object=identity)
        return [home_in(survey, source, identity, manifest, taken)]
    ranked = _ranked(survey, identity, manifest)
    if not ranked:
        raise Failure("no_place", object=identity)
    loose = [declared for source, declared in survey.objects if _is_loose(source)]
    first_loose = next(filter(_is_loose, ranked), None)  # it speaks for them all
    chosen = [source for source in ranked if not _is_loose(source) or source is first_loose][:_MAX_HOMES]
    if pinned := chosen[0].pinned:
        raise Failure.of(pinned.leading_to("not_tracked.source", source=chosen[0]))
    arrival = Arrival(identity, manifest, loose, taken)
    return [source.stages[-1].home(survey.workspace, source, arrival) for source in chosen if not source.pinned]


def choices(survey: Survey, identity: Identity, manifest: Obj) -> list[tuple[Source, bool]]:
    """Returns the sources to choose from, each with whether it serves the namespace. None if one is clearly meant."""
    nearness = {
        s: near for s, near in _nearness(survey, identity, manifest).items() if s.layout != "helm" and not s.pinned
    }
    ranked = sorted(nearness, key=nearness.__getitem__, reverse=True)
    serving = [source for source in ranked if nearness[source].namespace]
    if serving and (not serving[1:] or nearness[serving[0]][:3] > nearness[serving[1]][:3]):
        return []
    return [(source, bool(serving)) for source in (serving or ranked)[:_MAX_CHOICES]]


def home_in(survey: Survey, source: Source, identity: Identity, manifest: Obj, taken: Set[str] = frozenset()) -> Source:
    """Returns what takes a new object in exactly that source."""
    arrival = Arrival(identity, manifest, survey.render_of(source).objects, taken)
    return source.stages[-1].home(survey.workspace, source, arrival)


def _is_loose(source: Source) -> bool:
    """Returns whether it is a plain folder that was found in scope. A new file may go into or beside any of those."""
    return source.layout == "plain" and not source.has_folder


def _ranked(survey: Survey, identity: Identity, manifest: Obj) -> list[Source]:
    """Returns the sources that serve the namespace, by their nearest relative.

    If none does, the only choice, or nothing.
    """
    if not survey.sources:
        top = survey.workspace.top_of(mounts.FIRST)
        return [start(survey.workspace, top, [Plain(frozenset())], SourceSettings(top))]
    nearness = _nearness(survey, identity, manifest)
    ranked = sorted(nearness, key=nearness.__getitem__, reverse=True)
    no_choice = len(ranked) == 1 or all(map(_is_loose, ranked)) or all(source.layout == "helm" for source in ranked)
    no_choice &= len({mounts.of(source.path) for source in ranked}) == 1
    return [source for source in ranked if nearness[source].namespace] or (ranked if no_choice else [])


def _nearness(survey: Survey, identity: Identity, manifest: Obj) -> dict[Source, Affinity]:
    nearness = {
        source: max((affinity(identity, manifest, declared) for declared in render.objects), default=_STRANGER)
        for source, render in survey.graph.renders.items()
        if source.deploys
    }
    for source in (source for source in nearness if source.declaration and source.namespace == identity.namespace):
        nearness[source] = nearness[source]._replace(namespace=2)
    for source in nearness:
        if collecting_file(Arrival(identity, manifest, survey.graph.renders[source].objects)):
            nearness[source] = nearness[source]._replace(namespace=3)
    return nearness
