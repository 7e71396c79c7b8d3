"""Compares what a binding's scope declares with what runs, so that a wrong path or namespace shows at once."""

from app.adapters.cluster import ClusterError
from app.bindings import source_tree
from app.bindings.checkouts import Checkouts
from app.bindings.findings import NamespaceFinding, PreviewFindings, SourceFinding
from app.bindings.live_objects import LiveObjects
from app.bindings.models import Binding
from app.engine.stage import Source
from app.engine.survey import Survey
from app.kube import Identity
from app.kube.identity import SYSTEM_NAMESPACES

EXAMPLES = 3
# Counted even where the repo declares none, or a scope that declares nothing would have nothing to miss.
_USUALLY_DECLARED = {
    ("apps", "Deployment"), ("apps", "StatefulSet"), ("apps", "DaemonSet"), ("batch", "CronJob"), ("", "Service"),
    ("networking.k8s.io", "Ingress"), ("", "ConfigMap"),
}  # fmt: skip
_OWN_OBJECTS = {("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default"), ("Service", "kubernetes")}


def measure(declared: Survey, checkouts: Checkouts, live: LiveObjects) -> PreviewFindings:
    """Return the sources, with how many live objects within the binding have a counterpart in them."""
    binding, workspace = checkouts.binding, declared.workspace
    sources = source_tree.described(declared, binding)
    edited = {settings.values[-1].path for settings in workspace.scope.sources if settings.values}
    findings = PreviewFindings(
        **dict(source_tree.tree_of(declared, checkouts, sources.values())),
        unused_settings=sorted({s.path for s in workspace.scope.sources} - {s.path for s in sources}),
        values_outside_scope=sorted(file for file in edited if not workspace.in_scope(workspace.resolve(file) or file)),
    )
    in_repo = {found.declared.identity[:2] for found in declared.objects}
    try:
        kinds = live.kinds(_USUALLY_DECLARED | in_repo if binding.kinds is None else None)
        for identity in (identity for kind in kinds for identity in live.of_kind(kind)):
            _count(identity, binding, declared, findings, sources)
        findings.unlisted_kinds = [kind.kind for kind in kinds if kind.kind in live.refused]
    except ClusterError as error:
        findings.cluster_problem, findings.namespaces = error.message, {}
    return findings


def _count(
    identity: Identity,
    binding: Binding,
    declared: Survey,
    findings: PreviewFindings,
    sources: dict[Source, SourceFinding],
) -> None:
    counterparts = declared.find(identity)
    if not counterparts and _is_the_clusters_own(identity, binding):
        return
    namespace = findings.namespaces.setdefault(identity.namespace, NamespaceFinding())
    namespace.live += 1
    namespace.matched += bool(counterparts)
    for source in {found.source for found in counterparts}:
        sources[source].matched += 1
    if counterparts:
        return
    if len(namespace.examples) < EXAMPLES:
        namespace.examples.append(f"{identity.kind} {identity.name}")
    for found in declared.namesakes(identity):
        hints = sources[found.source].namesakes_in
        if not found.declared.obj["metadata"].get("namespace") and identity.namespace not in hints:
            hints.append(identity.namespace)


def _is_the_clusters_own(identity: Identity, binding: Binding) -> bool:
    if (identity.kind, identity.name) in _OWN_OBJECTS or identity.name.startswith("system:"):
        return True
    if identity.kind == "Namespace":
        return identity.name in {*SYSTEM_NAMESPACES, "default"}
    return identity.namespace in SYSTEM_NAMESPACES and binding.namespaces is None
