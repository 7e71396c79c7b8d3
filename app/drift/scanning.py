"""Lists the cluster kind by kind, and pairs each live object with its declarations."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from app.adapters.cluster import ClusterError, Kind, Kube, Refused, Unreachable
from app.bindings.models import Binding
from app.drift.excuses import makers_by_hand
from app.engine.stage import Found
from app.engine.survey import Survey
from app.kube import Identity, Obj
from app.kube.identity import SYSTEM_NAMESPACES, is_a_reconcilers
from app.kube.name_hash import without_hash
from app.messages import Message, message

FEW_NAMESPACES = 10  # for more, one list of the whole cluster is quicker than one for each
_GENERATED = ("ConfigMap", "Secret")
# Controllers make these by the thousand, or the server computes them, so they are listed only where they are declared.
_NOT_MADE_BY_HAND = {
    "Pod", "Event", "Endpoints", "EndpointSlice", "Lease", "ReplicaSet", "ControllerRevision", "PodMetrics",
    "CSIStorageCapacity",
}  # fmt: skip


@dataclass
class Sought:
    """An object that the repo declares, or that an operation changed."""

    identity: Identity
    declarations: list[Found] = field(default_factory=list)

    @property
    def stem(self) -> str:
        return self.declarations[0].declared.stem if self.declarations else ""

    @property
    def is_unsettled(self) -> bool:
        return any(not found.declared.namespace_is_settled for found in self.declarations)


@dataclass
class Pair:
    kind: Kind
    target: Sought
    live: Obj | None
    namesake_in: str = ""  # of an object that is missing: another namespace that has one of its name


@dataclass
class Scan:
    kube: Kube
    binding: Binding
    on_gap: Callable[[str | None, Message], None]  # with the namespace that it concerns
    renames: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # by namespace
    strays: list[tuple[Identity, Obj]] = field(default_factory=list)  # made with kubectl, and not declared
    # The lists that failed, each as group, kind and namespace. None is all namespaces.
    unlisted: set[tuple[str, str, str | None]] = field(default_factory=set)
    _listed_in_full: set[tuple[str, str, str | None]] = field(default_factory=set)
    _homes: set[str] = field(default_factory=set)  # the namespaces in which an undeclared object is drift
    _wanted: dict[tuple[str, str], dict[Identity, Sought]] = field(default_factory=lambda: defaultdict(dict))

    def aim_at(self, repo: Survey, changed: dict[Identity, str]) -> int:
        """`changed` gives API versions. Returns the number of objects."""
        for found in repo.objects:
            identity = found.declared.identity
            if identity in changed or not is_a_reconcilers(identity.group, identity.kind):
                self._target(found.declared.obj["apiVersion"], identity).declarations.append(found)
                self._homes.add(identity.namespace)
        bound = self.binding.namespaces
        self._homes = self._homes - SYSTEM_NAMESPACES - {""} if bound is None else set(bound)
        for identity, api_version in changed.items():
            if not repo.find(identity):
                self._target(api_version, identity)
        return sum(self.binding.covers(identity) for targets in self._wanted.values() for identity in targets)

    def _target(self, api_version: str, identity: Identity) -> Sought:
        return self._wanted[api_version, identity.kind].setdefault(identity, Sought(identity))

    def pairs(self) -> Iterator[Pair]:
        """Generated objects come first, so that their live names are known when their referrers come."""
        for api_version, name in sorted(self._wanted, key=lambda key: (key[1] not in _GENERATED, key)):
            targets = list(self._wanted[api_version, name].values())
            try:
                kind = self.kube.kind(api_version, name)
            except ClusterError as error:
                for namespace in {t.identity.namespace for t in targets if self.binding.covers(t.identity)}:
                    self.on_gap(namespace, error.message.leading_to("gap.kind", kind=f"{api_version} {name}"))
                self._note_failure(error, api_version.rpartition("/")[0], name, None)
                continue
            for target in targets if not kind.namespaced else ():
                target.identity = target.identity._replace(namespace="")
            yield from self._of_kind(kind, {t.identity: t for t in targets if self.binding.covers(t.identity)})

    def _of_kind(self, kind: Kind, targets: dict[Identity, Sought]) -> Iterator[Pair]:
        namespaces = sorted({identity.namespace for identity in targets})
        widely = len(namespaces) > FEW_NAMESPACES or any(target.is_unsettled for target in targets.values())
        if widely and kind.namespaced and self.binding.namespaces is None:
            try:
                yield from self._listed(kind, None, targets)
            except ClusterError as error:
                if not _is_forbidden(error):  # else it may list some of them
                    self._could_not_list(kind, None, error)
                    return
        for namespace in sorted({identity.namespace for identity in targets}):
            here = {identity: target for identity, target in targets.items() if identity.namespace == namespace}
            try:
                yield from self._listed(kind, namespace, here)
            except ClusterError as error:
                self._could_not_list(kind, namespace, error)

    def find_other_strays(self) -> None:
        """Add the objects that were made by hand where `pairs` listed nothing, since the repo declares none there."""
        forbidden: dict[str, list[str]] = defaultdict(list)
        for kind in filter(self._may_be_made_by_hand, self.kube.kinds()):
            done = {place[2] for place in self._listed_in_full | self.unlisted if place[:2] == (kind.group, kind.kind)}
            namespaces = set() if None in done else self._homes - done
            if len(namespaces) > FEW_NAMESPACES and self._find_strays(kind, None, namespaces):
                continue
            for namespace in sorted(namespaces):
                if not self._find_strays(kind, namespace, {namespace}):
                    forbidden[namespace].append(kind.kind)
                    self.unlisted.add((kind.group, kind.kind, namespace))
        for namespace, kinds in forbidden.items():
            self.on_gap(namespace, message("gap.unsearched", kinds=", ".join(sorted(kinds))))

    def was_listed(self, identity: Identity) -> bool:
        """Return False where a list failed that would have held the object."""
        return self.unlisted.isdisjoint((identity.group, identity.kind, place) for place in (None, identity.namespace))

    def _may_be_made_by_hand(self, kind: Kind) -> bool:
        is_stored = kind.namespaced and {"list", "create"} <= set(kind.verbs)
        is_skipped = kind.kind in (*_NOT_MADE_BY_HAND, "Secret") or is_a_reconcilers(kind.group, kind.kind)
        return is_stored and not is_skipped and self.binding.covers_kind(kind.group, kind.kind)

    def _find_strays(self, kind: Kind, namespace: str | None, among: set[str]) -> bool:
        """Return False if the cluster forbids the list. Only the strays are read whole."""
        try:
            for row in self.kube.list_all(kind, namespace, summaries=True):
                identity = Identity(kind.group, kind.kind, row["metadata"]["namespace"], row["metadata"]["name"])
                is_stray = identity.namespace in among and makers_by_hand(row)
                live = self.kube.get(kind, identity.namespace, identity.name) if is_stray else None
                if live and "deletionTimestamp" not in live["metadata"]:
                    self.strays.append((identity, live))
        except ClusterError as error:
            if _is_forbidden(error):
                return False
            if not (isinstance(error, Refused) and error.status == 404):  # else its definition was just deleted
                self._could_not_list(kind, namespace, error)
        return True

    def _could_not_list(self, kind: Kind, namespace: str | None, error: ClusterError) -> None:
        self.on_gap(namespace, error.message.leading_to("gap.list", kind=kind.kind))
        self._note_failure(error, kind.group, kind.kind, namespace)

    def _note_failure(self, error: ClusterError, group: str, kind: str, namespace: str | None) -> None:
        """Raises `ClusterError` if the whole cluster is down, so that the read does not wait for each list in turn."""
        self.unlisted.add((group, kind, namespace))
        if isinstance(error, Unreachable):
            self.kube.version()

    def _listed(self, kind: Kind, namespace: str | None, targets: dict[Identity, Sought]) -> Iterator[Pair]:
        """Empties `targets`. Only once the list has come to its end does an object count as missing."""
        homes = {identity.namespace for identity, target in targets.items() if target.declarations} - {""}
        homes |= self._homes if self._may_be_made_by_hand(kind) else set()
        stems = {_unhashed(identity) for identity, target in targets.items() if target.stem}
        kin: dict[Identity, Obj] = {}
        elsewhere: dict[str, str] = {}
        for live in self.kube.list_all(kind, namespace):
            metadata = live["metadata"]
            if "deletionTimestamp" in metadata:
                continue
            identity = Identity(kind.group, kind.kind, metadata.get("namespace", ""), metadata["name"])
            is_declared = identity in targets and targets[identity].declarations
            if (stem := _unhashed(identity)) in stems and not is_declared:
                kin[stem] = max(kin.get(stem, live), live, key=lambda obj: obj["metadata"]["creationTimestamp"])
            if identity in targets:
                yield Pair(kind, targets.pop(identity), live)
            elif stem not in stems:
                elsewhere[identity.name] = identity.namespace
                if identity.namespace in homes and kind.kind != "Secret" and makers_by_hand(live):
                    self.strays.append((identity, live))
        self._listed_in_full.add((kind.group, kind.kind, namespace))
        while targets:
            identity, target = targets.popitem()
            if target.stem and (older := kin.get(_unhashed(identity))):
                yield self._under_its_older_hash(kind, target, older)
            else:
                yield Pair(kind, target, None, elsewhere.get(identity.name, "") if target.is_unsettled else "")

    def _under_its_older_hash(self, kind: Kind, target: Sought, live: Obj) -> Pair:
        """A commit renames a generated object at once, but the cluster follows only at the next reconcile."""
        name = live["metadata"]["name"]
        self.renames[target.identity.namespace][target.identity.name] = name
        return Pair(kind, Sought(target.identity._replace(name=name), target.declarations), live)


def _is_forbidden(error: ClusterError) -> bool:
    return isinstance(error, Refused) and error.status == 403


def _unhashed(identity: Identity) -> Identity:
    """Return what is alike for two names that differ only in their generator's hash."""
    stem = without_hash(identity.name, identity.kind)
    return identity if stem == identity.name else identity._replace(name=f"{stem}-")
