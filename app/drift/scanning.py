"""Lists the cluster kind by kind, and pairs each live object with its declarations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from app.adapters.cluster import ClusterError, Kind, Kube, Refused
from app.bindings.models import Binding
from app.drift.excuses import makers_by_hand
from app.engine.stage import Found
from app.engine.survey import Survey
from app.kube import Identity, Obj
from app.messages import Message

FEW_NAMESPACES = 10  # for more, one list of the whole cluster is quicker than one for each
_GENERATED = ("ConfigMap", "Secret")
_HASH = re.compile(r"-[a-z0-9]{10}$")


@dataclass
class Target:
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
    target: Target
    live: Obj | None
    namesake_in: str = ""  # of an object that is missing: another namespace that has one of its name


@dataclass
class Scan:
    kube: Kube
    binding: Binding
    on_gap: Callable[[str | None, Message], None]  # with the namespace that it concerns
    renames: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # by namespace
    strays: list[tuple[Identity, Obj]] = field(default_factory=list)  # made with kubectl, and not declared
    _wanted: dict[tuple[str, str], dict[Identity, Target]] = field(default_factory=lambda: defaultdict(dict))

    def aim_at(self, repo: Survey, changed: dict[Identity, str]) -> int:
        """`changed` gives API versions. Returns the number of objects."""
        for found in repo.objects:
            self._target(found.declared.obj["apiVersion"], found.declared.identity).declarations.append(found)
        for identity, api_version in changed.items():
            if not repo.find(identity):
                self._target(api_version, identity)
        return sum(self.binding.covers(identity) for targets in self._wanted.values() for identity in targets)

    def _target(self, api_version: str, identity: Identity) -> Target:
        return self._wanted[api_version, identity.kind].setdefault(identity, Target(identity))

    def pairs(self) -> Iterator[Pair]:
        """Generated objects come first, so that their live names are known when their referrers come."""
        for api_version, name in sorted(self._wanted, key=lambda key: (key[1] not in _GENERATED, key)):
            targets = list(self._wanted[api_version, name].values())
            try:
                kind = self.kube.kind(api_version, name)
            except ClusterError as error:
                for namespace in {t.identity.namespace for t in targets if self.binding.covers(t.identity)}:
                    self.on_gap(namespace, error.message.leading_to("gap.kind", kind=f"{api_version} {name}"))
                continue
            for target in targets if not kind.namespaced else ():
                target.identity = target.identity._replace(namespace="")
            yield from self._of_kind(kind, {t.identity: t for t in targets if self.binding.covers(t.identity)})

    def _of_kind(self, kind: Kind, targets: dict[Identity, Target]) -> Iterator[Pair]:
        namespaces = sorted({identity.namespace for identity in targets})
        widely = len(namespaces) > FEW_NAMESPACES or any(target.is_unsettled for target in targets.values())
        if widely and kind.namespaced and self.binding.namespaces is None:
            try:
                yield from self._listed(kind, None, targets)
            except ClusterError as error:
                if not (isinstance(error, Refused) and error.status == 403):  # else it may list some of them
                    self.on_gap(None, error.message.leading_to("gap.list", kind=kind.kind))
                    return
        for namespace in sorted({identity.namespace for identity in targets}):
            here = {identity: target for identity, target in targets.items() if identity.namespace == namespace}
            try:
                yield from self._listed(kind, namespace, here)
            except ClusterError as error:
                self.on_gap(namespace, error.message.leading_to("gap.list", kind=kind.kind))

    def _listed(self, kind: Kind, namespace: str | None, targets: dict[Identity, Target]) -> Iterator[Pair]:
        """Empties `targets`. Only once the list has come to its end does an object count as missing."""
        homes = {identity.namespace for identity, target in targets.items() if target.declarations} - {""}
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
        while targets:
            identity, target = targets.popitem()
            if target.stem and (older := kin.get(_unhashed(identity))):
                yield self._under_its_older_hash(kind, target, older)
            else:
                yield Pair(kind, target, None, elsewhere.get(identity.name, "") if target.is_unsettled else "")

    def _under_its_older_hash(self, kind: Kind, target: Target, live: Obj) -> Pair:
        """A commit renames a generated object at once, but the cluster follows only at the next reconcile."""
        name = live["metadata"]["name"]
        self.renames[target.identity.namespace][target.identity.name] = name
        return Pair(kind, Target(target.identity._replace(name=name), target.declarations), live)


def _unhashed(identity: Identity) -> Identity:
    """Alike for two names that differ only in their generator's hash."""
    return identity._replace(name=_HASH.sub("-", identity.name))
