"""Argo CD's and Flux's objects as text, and a small chart and folder for them to deploy."""

from dataclasses import replace

from app import yamltext
from app.engine.scope import Entry, Scope
from app.engine.survey import survey
from tests.support.charts import chart, deployment
from tests.support.engine import rendered, run, tools, tree_of, update

REMOTE = "https://git.example.com/acme/gitops.git"
KIOSK = chart(
    "replicas: 1\ntag: v1\nlevel: info\n",
    deployment(
        "env:\n  - name: LEVEL\n    value: {{ .Values.level | quote }}",
        "replicas: {{ .Values.replicas }}",
        name="{{ .Release.Name }}",
        image="web:{{ .Values.tag }}",
    ),
    at="kiosk",
)
WEB = deployment(spec="replicas: 2", name="shop", image="web:v1")
BUILT = {"app/kustomization.yaml": "resources: [web.yaml]\n", "app/web.yaml": WEB}
DEBUG = {
    "spec": {"template": {"spec": {"containers": [{"name": "main", "env": [{"name": "LEVEL", "value": "debug"}]}]}}}
}


def document(api_version, kind, name, namespace, **body):
    metadata = {"name": name, "namespace": namespace}
    return "---\n" + yamltext.dump({"apiVersion": api_version, "kind": kind, "metadata": metadata, **body})


def application_spec(path, namespace="shop", server="https://kubernetes.default.svc", **source):
    source = {"repoURL": REMOTE, "path": path, **source}
    return {"project": "default", "destination": {"server": server, "namespace": namespace}, "source": source}


def application(path, name="shop", **settings):
    return document("argoproj.io/v1alpha1", "Application", name, "argocd", spec=application_spec(path, **settings))


def application_set(generators, template, name="{{ .name }}", **spec):
    spec = {"generators": generators, "template": {"metadata": {"name": name}, "spec": template}, **spec}
    return document("argoproj.io/v1alpha1", "ApplicationSet", "shops", "argocd", spec=spec)


def kustomization(path, name="apps", **spec):
    spec = {"interval": "1m", "prune": True, "sourceRef": {"kind": "GitRepository", "name": "flux-system"}} | spec
    spec = {
        key: value for key, value in ({"path": path, "targetNamespace": "shop"} | spec).items() if value is not None
    }
    return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, "flux-system", spec=spec)


def helm_release(template=None, **spec):
    own = {"chart": "./kiosk", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}} | (template or {})
    spec = spec if "chartRef" in spec else {"chart": {"spec": own}, **spec}
    return document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "shop", "shop", spec=spec)


def flux_source(kind, name, namespace="flux-system", **spec):
    return document("source.toolkit.fluxcd.io/v1", kind, name, namespace, spec=spec)


def entered(path="clusters/prod", scope=None, **entry):
    return replace(scope or Scope(), entries=(Entry(path, **entry),), addresses=(REMOTE,))


def surveyed(files, scope=None, using=None):
    return survey(tree_of(files), scope or entered(), using or tools())


def changing(files, patch, name="shop", scope=None, kind="Deployment"):
    """Reflects a patch of the object that the entry deploys."""
    return run(files, update(rendered(files, kind, name, scope or entered()), patch), scope=scope or entered())


def swapped(files, path, old, new):
    """Returns the edit that replaces one text in one file."""
    assert files[path].count(old) == 1
    return {path: files[path].replace(old, new)}
