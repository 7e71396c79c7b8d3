"""The ways in which one object points at another. To cover a new one, add a line."""

from typing import NamedTuple


class Reference(NamedTuple):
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
        Reference(kinds, spec + path, target, name)
        for spec, kinds in _POD_SPECS.items()
        for path, target, name in _IN_A_POD
    ),
    Reference("StatefulSet", "spec", "Service", "serviceName"),
    Reference("StatefulSet", "spec.volumeClaimTemplates.spec", "StorageClass", "storageClassName"),
    Reference("Ingress", "spec", "IngressClass", "ingressClassName"),
    Reference("Ingress", "spec.defaultBackend.service", "Service"),
    Reference("Ingress", "spec.rules.http.paths.backend.service", "Service"),
    Reference("Ingress", "spec.rules.http.paths.backend", "Service", "serviceName"),
    Reference("Ingress", "spec.tls", "Secret", "secretName"),
    Reference(_ROUTES, "spec.parentRefs", "Gateway"),
    Reference(_ROUTES, "spec.rules.backendRefs", "Service"),
    Reference(_ROUTES, "spec.rules.filters.requestMirror.backendRef", "Service"),
    Reference("Gateway", "spec", "GatewayClass", "gatewayClassName"),
    Reference("Gateway", "spec.listeners.tls.certificateRefs", "Secret"),
    Reference("Route", "spec.to|alternateBackends", "Service"),
    Reference("IngressRoute IngressRouteTCP IngressRouteUDP HTTPProxy", "spec.routes.services", "Service"),
    Reference("VirtualService", "spec.http|tcp|tls.route.destination", "Service", "host"),
    Reference("RoleBinding ClusterRoleBinding", "roleRef|subjects", ""),
    Reference("ServiceAccount", "secrets|imagePullSecrets", "Secret"),
    Reference("HorizontalPodAutoscaler ScaledObject", "spec.scaleTargetRef", "Deployment"),
    Reference("VerticalPodAutoscaler", "spec.targetRef", ""),
    Reference("PersistentVolumeClaim", "spec", "PersistentVolume", "volumeName"),
    Reference("PersistentVolumeClaim", "spec.dataSource|dataSourceRef", ""),
    Reference("PersistentVolumeClaim PersistentVolume", "spec", "StorageClass", "storageClassName"),
    Reference("PersistentVolume", "spec.claimRef", "PersistentVolumeClaim"),
    Reference(_WEBHOOKS, "webhooks.clientConfig.service", "Service"),
    Reference("CustomResourceDefinition", "spec.conversion.webhook.clientConfig.service", "Service"),
    Reference("APIService", "spec.service", "Service"),
    Reference("Certificate", "spec.issuerRef", "Issuer"),
)
