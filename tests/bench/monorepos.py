"""Generated repos in the shapes of large public ones. In each, the first app is `web` in the given namespace."""

from tests.bench.sites import DEPLOYMENT
from tests.support.declarations import application

ENTRY = "clusters/prod"
_ENV = "          env:\n" + "".join(f"            - name: KEY_{n}\n              value: value-{n}\n" for n in range(26))
_ENV_FROM_VALUES = """\
          {{- with .Values.env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
"""
_SERVICE = """\
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    app: {{ .Release.Name }}
  ports:
    - port: {{ .Values.port }}
"""
_WORKLOAD = DEPLOYMENT.format(name="{{ .Release.Name }}").replace("replicas: 1", "replicas: {{ .Values.replicas }}")
CHART = {
    "charts/app/Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
    "charts/app/values.yaml": "replicas: 1\nport: 80\ntag: '1.0'\nenv: []\n",
    "charts/app/templates/service.yaml": _SERVICE,
    "charts/app/templates/deployment.yaml": _WORKLOAD.replace("main:1.0", "main:{{ .Values.tag }}") + _ENV_FROM_VALUES,
}
_HANDING_DOWN = """\
{{- range .Values.apps }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .name }}
  namespace: argocd
spec:
  project: default
  destination:
    server: https://kubernetes.default.svc
    namespace: {{ .namespace }}
  source:
    repoURL: {{ $.Values.repo }}
    path: charts/app
    helm:
      values: |
        {{- toYaml .values | nindent 8 }}
{{- end }}
"""


def apps(count, namespace):
    """Returns each app's name and namespace."""
    return [("web", namespace), *((f"app-{number}", f"team-{number}") for number in range(1, count))]


def overlays(count, namespace, _remote=None):
    """Overlays over one base of 40 KB."""
    names = ["web", *(f"part-{number}" for number in range(20))]
    files = {f"apps/base/{name}.yaml": DEPLOYMENT.format(name=name) + _ENV for name in names}
    files["apps/base/kustomization.yaml"] = "resources:\n" + "".join(f"  - {name}.yaml\n" for name in names)
    for name, own in apps(count, namespace):
        replicas = "replicas:\n  - name: web\n    count: 1\n"
        files[f"apps/{name}/kustomization.yaml"] = f"namespace: {own}\nresources:\n  - ../base\n{replicas}"
    return files


def applications(count, namespace, remote):
    """Applications of one chart, each with a values file of its own."""
    files = dict(CHART)
    for name, own in apps(count, namespace):
        helm = {"valueFiles": [f"/apps/{name}/values.yaml"]}
        files[f"{ENTRY}/{name}.yaml"] = application("charts/app", name, namespace=own, repoURL=remote, helm=helm)
        files[f"apps/{name}/values.yaml"] = f"replicas: 1\nenv:\n  - name: APP\n    value: {name}\n"
    return files


def chart_of_applications(count, namespace, remote):
    """A chart of Applications, which hands each its values."""
    listed = (
        f"  - name: {name}\n    namespace: {own}\n    values:\n      replicas: 1\n"
        for name, own in apps(count, namespace)
    )
    return CHART | {
        f"{ENTRY}/Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0\n",
        f"{ENTRY}/values.yaml": f"repo: {remote}\napps:\n" + "".join(listed),
        f"{ENTRY}/templates/applications.yaml": _HANDING_DOWN,
    }
