"""Finds the likely entries, and ranks them by the live objects that they explain."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from app.adapters.cluster import ClusterError, Kind
from app.bindings.findings import EntryCandidate
from app.bindings.live_objects import LiveObjects
from app.bindings.models import Binding
from app.engine import mounts
from app.engine.addresses import IN_CLUSTER_NAME
from app.engine.obstacles import covers
from app.engine.scope import Entry, Scope
from app.engine.survey import Survey, likely_entries, survey
from app.engine.tools import Tools
from app.engine.tree import Tree
from app.kube import Identity, Obj
from app.kube.identity import is_a_reconcilers
from app.messages import Failure

MAX_CANDIDATES = 200
MAX_COMPARED = 50  # live objects that are read whole, to tell candidates apart that declare the same names


@dataclass
class _Counted:
    candidate: EntryCandidate
    explained: dict[tuple[Kind, Identity], Obj] = field(default_factory=dict)  # its declaration of each live object


def ranked(
    tree: Tree, scope: Scope, tools: Tools, live: LiveObjects, cluster_name: str, go_on: Callable[[], bool]
) -> list[EntryCandidate]:
    """Return the likely entries, best first. Those that remain once `go_on` says no are listed without counts."""
    entries = likely_entries(tree, scope, tools)
    entries.sort(key=lambda entry: cluster_name.lower() not in " ".join([entry.path, *entry.values]).lower())
    counted: list[_Counted] = []
    for entry in entries[:MAX_CANDIDATES]:
        found = None
        with suppress(Failure):
            found = list(_counted(survey(tree, replace(scope, entries=(entry,)), tools), live)) if go_on() else None
        counted += found or [_Counted(_candidate(entry, live.binding))]
    with suppress(ClusterError):
        _count_differing(counted, live)
    chosen = [_key(_candidate(entry, live.binding, entry.destination or entry.server or "")) for entry in scope.entries]
    for one in (each.candidate for each in counted):
        one.is_chosen = _key(one) in chosen
    return sorted((each.candidate for each in counted), key=_rank)[:MAX_CANDIDATES]


def _rank(one: EntryCandidate) -> tuple[int, int, int]:
    return -(one.matched or 0), one.differing, (one.declared or 0) - (one.matched or 0)


def _key(one: EntryCandidate) -> tuple[object, ...]:
    return one.repo, one.path, one.values, one.destination or one.server


def _candidate(entry: Entry, binding: Binding, destination: str = "") -> EntryCandidate:
    name, server = (None, destination) if "://" in destination else (destination or None, None)
    path, *values = map(mounts.inside, (entry.path, *entry.values))
    one = EntryCandidate(path=path, values=values, destination=name, server=server)
    if (part := binding.mounts[mounts.of(entry.path)]) is not binding:
        one.repo, one.repo_name = part.repo_id, part.repo.name
    return one


def _counted(repo: Survey, live: LiveObjects) -> Iterator[_Counted]:
    """Yield the entry's candidate, or one for each destination where its Applications go to several clusters."""
    destinations = sorted({source.destination for source in repo.sources} - {""})
    for destination in destinations if len(destinations) > 1 else [""]:
        sources = {s for s in repo.sources if destination in ("", s.destination or IN_CLUSTER_NAME)}
        objects = [found.declared for found in repo.objects if found.source in sources]
        objects = [each for each in objects if not is_a_reconcilers(*each.identity[:2])]
        one = _Counted(_candidate(repo.workspace.scope.entries[0], live.binding, destination))
        one.candidate.sources, one.candidate.not_followed = len(sources), len(sources & repo.failures.keys())
        one.candidate.declared = len({each.identity for each in objects if live.binding.covers(each.identity)})
        with suppress(ClusterError):
            for kind in live.kinds({each.identity[:2] for each in objects}):
                for identity in live.of_kind(kind):
                    if found := [each for each in repo.find(identity) if each.source in sources]:
                        one.explained[kind, identity] = found[0].declared.obj
            one.candidate.matched = len(one.explained)
        yield one


def _count_differing(counted: list[_Counted], live: LiveObjects) -> None:
    """Staging and production often declare the same names, so only the objects' content tells which one runs here."""
    declarations: dict[tuple[Kind, Identity], list[tuple[EntryCandidate, Obj]]] = defaultdict(list)
    for one in sorted(counted, key=lambda one: _rank(one.candidate)):
        for key, obj in one.explained.items():
            declarations[key].append((one.candidate, {**obj, "metadata": {}, "apiVersion": None}))
    disputed = [
        (kind, identity, rivals)
        for (kind, identity), rivals in declarations.items()
        if kind.kind != "Secret" and any(obj != rivals[0][1] for _, obj in rivals)
    ]
    for kind, identity, rivals in disputed[:MAX_COMPARED]:
        running, schema = live.kube.get(kind, identity.namespace, identity.name), live.kube.schema(kind)
        for candidate, obj in rivals:
            candidate.differing += not covers(running, obj, schema, ())
