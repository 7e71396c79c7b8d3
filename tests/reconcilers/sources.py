"""One Deployment in each layout. Each source has a namespace of its own, and a folder of that name in the repo."""

from dataclasses import dataclass

import yaml

from tests.support.charts import packed

DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  paused: true  # so that the cluster starts no pods
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: web
          image: shop/web:1.4
          env:
            - name: MODE
              value: calm
            - name: REGION
              value: north
"""
TEMPLATE = DEPLOYMENT.replace("replicas: 2", "replicas: {{ .Values.replicas }}").partition("          env:")[0] + (
    "          env: {{- toYaml .Values.env | nindent 12 }}\n"
    "          {{- with .Values.livenessProbe }}\n"
    "          livenessProbe: {{- toYaml . | nindent 12 }}\n"
    "          {{- end }}\n"
)
DEFAULTS = "replicas: 1\nenv: []\nlivenessProbe: {}\n"
VALUES = {"replicas": 2, "env": [{"name": "MODE", "value": "calm"}, {"name": "REGION", "value": "north"}]}
CHART = {
    "Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    "values.yaml": DEFAULTS,
    "templates/web.yaml": TEMPLATE,
}
UMBRELLA = "apiVersion: v2\nname: shop\nversion: 1.0.0\ndependencies:\n  - {name: web, version: 1.0.0}\n"
LIVE_VALUES = "values-live.yaml"


@dataclass(frozen=True)
class Source:
    layout: str  # plain, kustomize, helm, or packed: a chart whose Deployment comes from a vendored archive
    reconciler: str
    namespace: str

    def __str__(self):
        return f"{self.layout} under {self.reconciler}"

    @property
    def folder(self):
        return f"apps/{self.namespace}"

    @property
    def is_chart(self):
        return self.layout in ("helm", "packed")

    @property
    def path(self):
        """What the reconciler is pointed at."""
        return f"{self.folder}/live" if self.layout == "kustomize" else self.folder

    @property
    def settings(self):
        """As the binding states it."""
        release = {"release": "web", "values": [f"{self.path}/{LIVE_VALUES}"]} if self.is_chart else {}
        return {"path": self.path, "namespace": self.namespace, **release}

    def files(self):
        return {f"{self.folder}/{path}": content for path, content in self._files().items()}

    def _files(self):
        if self.layout == "plain":
            return {"web.yaml": DEPLOYMENT}
        if self.layout == "kustomize":
            return {
                "base/web.yaml": DEPLOYMENT,
                "base/kustomization.yaml": "resources:\n  - web.yaml\n",
                "live/kustomization.yaml": f"namespace: {self.namespace}\nresources:\n  - ../base\n",
            }
        if self.layout == "helm":
            return CHART | {LIVE_VALUES: yaml.safe_dump(VALUES)}
        return {
            "Chart.yaml": UMBRELLA,
            "charts/web-1.0.0.tgz": packed({f"web/{path}": text for path, text in CHART.items()}),
            LIVE_VALUES: yaml.safe_dump({"web": VALUES}),
        }
