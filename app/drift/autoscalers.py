"""Whose replicas an autoscaler governs. A namespace is asked only once some count there differs."""

from dataclasses import dataclass, field

from app.adapters.cluster import ClusterError, Kube
from app.engine.survey import Survey
from app.kube import Identity, Obj, value_at

_KIND = "HorizontalPodAutoscaler"


@dataclass
class Autoscalers:
    kube: Kube
    repo: Survey
    _targets: dict[str, list[Obj]] = field(default_factory=dict)

    def govern(self, identity: Identity) -> bool:
        if identity.namespace not in self._targets:
            found = (value_at(scaler, ("spec", "scaleTargetRef")) for scaler in self._in(identity.namespace))
            self._targets[identity.namespace] = [target for target in found if isinstance(target, dict)]
        wanted = (identity.kind, identity.name)
        return any((target.get("kind"), target.get("name")) == wanted for target in self._targets[identity.namespace])

    def _in(self, namespace: str) -> list[Obj]:
        """Those that run, or the repo's where the cluster does not tell."""
        try:
            return list(self.kube.list_all(self.kube.kind("autoscaling/v2", _KIND), namespace))
        except ClusterError:
            declared = (found.declared for found in self.repo.of_kind(_KIND))
            return [each.obj for each in declared if each.identity.namespace == namespace]
