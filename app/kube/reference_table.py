"""The ways in which one object points at another. To cover a new one, add a line."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from app.kube.identity import Identity


class ReferenceRule(NamedTuple):
    referrers: str  # kinds; "*" is any
    path: str  # to the map that holds the name; lists on the way are entered, and "a|b" is either key
    target: str  # its kind, unless the map has a `kind` of its own; empty where it must have one
    name: str = "name"  # the key of the name; the map's `namespace`, if any, is the target's


_POD_SPECS = {
    "spec": "Pod",
    "template.spec": "PodTemplate",
    "spec.template.spec": "*",
    "spec.jobTemplate.spec.template.spec": "CronJob",
}
_IN_A_POD = (
    ("", "ServiceAccount", "serviceAccountName"),
    ("", "ServiceAccount", "serviceAccount"),
    ("", "PriorityClass", "priorityClassName"),
    ("", "RuntimeClass", "runtimeClassName"),
    (".imagePullSecrets", "Secret", "name"),
    (".containers|initContainers.env.valueFrom.configMapKeyRef", "ConfigMap", "name"),
    (".containers|initContainers.env.valueFrom.secretKeyRef", "Secret", "name"),
    (".containers|initContainers.envFrom.configMapRef", "ConfigMap", "name"),
    (".containers|initContainers.envFrom.secretRef", "Secret", "name"),
    (".volumes.configMap", "ConfigMap", "name"),
    (".volumes.secret", "Secret", "secretName"),
    (".volumes.persistentVolumeClaim", "PersistentVolumeClaim", "claimName"),
    (".volumes.projected.sources.configMap", "ConfigMap", "name"),
    (".volumes.projected.sources.secret", "Secret", "name"),
    (".volumes.csi.nodePublishSecretRef", "Secret", "name"),
    (".volumes.ephemeral.volumeClaimTemplate.spec", "StorageClass", "storageClassName"),
)
_ROUTES = "HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute"
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"

REFERENCES = (
    *(
        ReferenceRule(kinds, spec + path, target, name)
        for spec, kinds in _POD_SPECS.items()
        for path, target, name in _IN_A_POD
    ),
    ReferenceRule("StatefulSet", "spec", "Service", "serviceName"),
    ReferenceRule("StatefulSet", "spec.volumeClaimTemplates.spec", "StorageClass", "storageClassName"),
    ReferenceRule("Ingress", "spec", "IngressClass", "ingressClassName"),
    ReferenceRule("Ingress", "spec.defaultBackend.service", "Service"),
    ReferenceRule("Ingress", "spec.rules.http.paths.backend.service", "Service"),
    ReferenceRule("Ingress", "spec.rules.http.paths.backend", "Service", "serviceName"),
    ReferenceRule("Ingress", "spec.tls", "Secret", "secretName"),
    ReferenceRule(_ROUTES, "spec.parentRefs", "Gateway"),
    ReferenceRule(_ROUTES, "spec.rules.backendRefs", "Service"),
    ReferenceRule(_ROUTES, "spec.rules.filters.requestMirror.backendRef", "Service"),
    ReferenceRule("Gateway", "spec", "GatewayClass", "gatewayClassName"),
    ReferenceRule("Gateway", "spec.listeners.tls.certificateRefs", "Secret"),
    ReferenceRule("Route", "spec.to|alternateBackends", "Service"),
    ReferenceRule("IngressRoute IngressRouteTCP IngressRouteUDP HTTPProxy", "spec.routes.services", "Service"),
    ReferenceRule("VirtualService", "spec.http|tcp|tls.route.destination", "Service", "host"),
    ReferenceRule("RoleBinding ClusterRoleBinding", "roleRef|subjects", ""),
    ReferenceRule("ServiceAccount", "secrets|imagePullSecrets", "Secret"),
    ReferenceRule("HorizontalPodAutoscaler ScaledObject", "spec.scaleTargetRef", "Deployment"),
    ReferenceRule("VerticalPodAutoscaler", "spec.targetRef", ""),
    ReferenceRule("PersistentVolumeClaim", "spec", "PersistentVolume", "volumeName"),
    ReferenceRule("PersistentVolumeClaim", "spec.dataSource|dataSourceRef", ""),
    ReferenceRule("PersistentVolumeClaim PersistentVolume", "spec", "StorageClass", "storageClassName"),
    ReferenceRule("PersistentVolume", "spec.claimRef", "PersistentVolumeClaim"),
    ReferenceRule(_WEBHOOKS, "webhooks.clientConfig.service", "Service"),
    ReferenceRule("CustomResourceDefinition", "spec.conversion.webhook.clientConfig.service", "Service"),
    ReferenceRule("APIService", "spec.service", "Service"),
    ReferenceRule("Certificate", "spec.issuerRef", "Issuer"),
)

_WITH_A_POD_TEMPLATE = "Deployment StatefulSet DaemonSet ReplicaSet ReplicationController Job Rollout"
# The kinds that a reference with a `kind` of its own usually names, by its path.
_USUAL_TARGETS = {
    "roleRef|subjects": "Role ClusterRole ServiceAccount",
    "spec.dataSource|dataSourceRef": "PersistentVolumeClaim VolumeSnapshot",
    "spec.scaleTargetRef": _WITH_A_POD_TEMPLATE,
    "spec.targetRef": f"{_WITH_A_POD_TEMPLATE} CronJob",
    "spec.issuerRef": "Issuer ClusterIssuer",
}


def referrer_kinds(target_kind: str) -> set[str]:
    """Return the kinds that usually point at this one, which are those worth listing in a cluster."""
    rules = (rule for rule in REFERENCES if target_kind in _USUAL_TARGETS.get(rule.path, rule.target).split())
    return {kind for rule in rules for kind in rule.referrers.replace("*", _WITH_A_POD_TEMPLATE).split()}


def stated_namespaces(kind: str, obj: dict[str, Any], target: Identity) -> Iterator[Any]:
    """Yield the namespace that each of the object's references to the target's kind and name states, or None."""
    for rule in REFERENCES:
        if rule.referrers == "*" or kind in rule.referrers.split():
            for entry in maps_at(obj, rule.path.split(".")):
                named = entry.get(rule.name) == target.name and (entry.get("kind") or rule.target) == target.kind
                if named and entry.get("group", target.group) == target.group:
                    yield entry.get("namespace")


def maps_at(value: Any, steps: list[str]) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from maps_at(item, steps)
    elif isinstance(value, dict) and not steps:
        yield value
    elif isinstance(value, dict):
        for key in steps[0].split("|"):
            yield from maps_at(value.get(key), steps[1:])
