"""Compares what a binding's scope declares with what runs, so that a wrong path or namespace shows at once."""

from collections.abc import Iterator

from app.adapters.cluster import ClusterError, Kind, Kube, Refused
from app.bindings.findings import Findings, NamespaceFinding, SourceFinding
from app.bindings.models import Binding
from app.bindings.tools import tools_for
from app.clusters.connection import connect
from app.clusters.models import Cluster
from app.engine.stage import Source
from app.engine.survey import Survey, survey
from app.kube import Identity, Obj, controller_of
from app.messages import Failure
from app.repos.connection import learn_default_branch, mirror

EXAMPLES = 3
# Counted even where the repo declares none, or a scope that declares nothing would have nothing to miss.
_USUALLY_DECLARED = {
    "Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch", "Service", "Ingress.networking.k8s.io",
    "ConfigMap",
}  # fmt: skip
_OWN_NAMESPACES = {"kube-system", "kube-public", "kube-node-lease"}
_OWN_OBJECTS = {("ConfigMap", "kube-root-ca.crt"), ("ServiceAccount", "default"), ("Service", "kubernetes")}


def try_out(cluster: Cluster, binding: Binding) -> Findings:
    findings, capabilities = Findings(), None
    try:
        capabilities = connect(cluster).capabilities()
    except ClusterError as error:
        findings.cluster_problem = error.message
    try:
        repo = mirror(binding.repo)
        findings.commit = repo.fetch(binding.repo.branch)
        learn_default_branch(binding.repo)
        declared = survey(repo.tree(findings.commit), binding.scope(capabilities), tools_for(binding))
    except Failure as failure:
        return Findings(problem=failure.message)
    sources = {source: _source_finding(declared, source) for source in declared.sources}
    findings.sources = sorted(sources.values(), key=lambda source: source.path)
    findings.unused_settings = sorted({s["path"] for s in binding.sources} - {s.path for s in sources})
    findings.notes = [note for note in declared.notes if note.code != "render_failed"]
    if capabilities:
        try:
            for identity in _live(connect(cluster), binding, declared, findings.unlisted_kinds):
                _count(identity, binding, declared, findings, sources)
        except ClusterError as error:
            findings.cluster_problem, findings.namespaces = error.message, {}
    return findings


def _source_finding(declared: Survey, source: Source) -> SourceFinding:
    release = source.stages[0].settings().get("release") if source.layout == "helm" else None
    return SourceFinding(
        path=source.path,
        layout=source.layout,
        release=release,
        namespace=source.namespace,
        excluded=source.excluded,
        failure=declared.failures.get(source),
        declared=len(declared.render_of(source).objects),
    )


def _count(
    identity: Identity, binding: Binding, declared: Survey, findings: Findings, sources: dict[Source, SourceFinding]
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
        return identity.name in {*_OWN_NAMESPACES, "default"}
    return identity.namespace in _OWN_NAMESPACES and binding.namespaces is None


def _live(kube: Kube, binding: Binding, declared: Survey, unlisted: list[str]) -> Iterator[Identity]:
    """The objects within the binding that no owner controls. Only their metadata is read."""
    in_repo = {(found.declared.identity.group, found.declared.identity.kind) for found in declared.objects}
    for kind in kube.kinds():
        wanted = binding.kinds is not None or kind.full_name in _USUALLY_DECLARED or (kind.group, kind.kind) in in_repo
        if not (wanted and binding.covers_kind(kind.group, kind.kind) and "list" in kind.verbs):
            continue
        try:
            for row in _rows(kube, kind, binding.namespaces):
                if not controller_of(row):
                    yield Identity(kind.group, kind.kind, row["metadata"].get("namespace", ""), row["metadata"]["name"])
        except Refused:
            unlisted.append(kind.kind)


def _rows(kube: Kube, kind: Kind, namespaces: list[str] | None) -> Iterator[Obj]:
    if namespaces is None:
        yield from kube.list_all(kind, None, summaries=True)
    elif kind.namespaced:
        for namespace in namespaces:
            yield from kube.list_all(kind, namespace, summaries=True)
