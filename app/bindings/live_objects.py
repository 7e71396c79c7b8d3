"""Lists the live objects within a binding, each kind at most once."""

from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass, field

from app.adapters.cluster import Kind, Kube, Refused
from app.bindings.models import Binding
from app.kube import Identity, Obj, controller_of
from app.kube.identity import is_a_reconcilers


@dataclass
class LiveObjects:
    connect: Callable[[], Kube]  # may raise ClusterError, as every method does
    binding: Binding
    refused: list[str] = field(default_factory=list)  # the kinds that the cluster would not list
    _listed: dict[str, list[Identity]] = field(default_factory=dict)

    @property
    def kube(self) -> Kube:
        return self.connect()

    def kinds(self, names: Set[tuple[str, str]] | None) -> list[Kind]:
        """Return the binding's kinds that can be listed: all, or those with one of these groups and names."""
        named = (kind for kind in self.kube.kinds() if names is None or (kind.group, kind.kind) in names)
        named = (kind for kind in named if not is_a_reconcilers(kind.group, kind.kind))
        return [kind for kind in named if "list" in kind.verbs and self.binding.covers_kind(kind.group, kind.kind)]

    def of_kind(self, kind: Kind) -> list[Identity]:
        """Return the objects that no owner controls. Only their metadata is read."""
        if kind.full_name not in self._listed:
            try:
                names = [row["metadata"] for row in self._rows(kind) if not controller_of(row)]
            except Refused:
                names = []
                self.refused.append(kind.kind)
            identities = (Identity(kind.group, kind.kind, each.get("namespace", ""), each["name"]) for each in names)
            self._listed[kind.full_name] = list(identities)
        return self._listed[kind.full_name]

    def _rows(self, kind: Kind) -> Iterator[Obj]:
        if self.binding.namespaces is None:
            yield from self.kube.list_all(kind, None, summaries=True)
        elif kind.namespaced:
            for namespace in self.binding.namespaces:
                yield from self.kube.list_all(kind, namespace, summaries=True)
