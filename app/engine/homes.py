"""Which sources a new object is offered to."""

from collections.abc import Set

from app.engine.layout import Arrival, Source
from app.engine.layouts import layout_named
from app.engine.placing import Affinity, affinity
from app.engine.scope import SourceSettings
from app.engine.survey import Survey
from app.kube import Identity, Obj
from app.messages import Failure

_MAX_HOMES = 3
_STRANGER = Affinity(namespace=False, name=0, app=False, kind=False)


def homes(survey: Survey, identity: Identity, manifest: Obj, taken: Set[str]) -> list[Source]:
    """Likeliest first. Raises `Failure("no_place")` rather than guess."""
    ranked = _ranked(survey, identity, manifest)
    if not ranked:
        raise Failure("no_place", object=identity)
    arrival = Arrival(identity, manifest, [d for source, d in survey.objects if source.layout == "plain"], taken)
    first_plain = next((source for source in ranked if source.layout == "plain"), None)  # it speaks for them all
    chosen = [source for source in ranked if source.layout != "plain" or source is first_plain]
    return [layout_named(source.layout).home(survey.workspace, source, arrival) for source in chosen[:_MAX_HOMES]]


def _ranked(survey: Survey, identity: Identity, manifest: Obj) -> list[Source]:
    """Those that serve the namespace, by their nearest relative. If none does, there must be nothing to choose."""
    if not survey.sources:
        return [Source("plain", survey.workspace.top, SourceSettings(survey.workspace.top), frozenset())]
    nearness = {
        source: max((affinity(identity, manifest, declared) for declared in render.objects), default=_STRANGER)
        for source, render in survey.renders.of.items()
    }
    ranked = sorted(nearness, key=nearness.__getitem__, reverse=True)
    no_choice = len(ranked) == 1 or {source.layout for source in ranked} in ({"plain"}, {"helm"})
    return [source for source in ranked if nearness[source].namespace] or (ranked if no_choice else [])
