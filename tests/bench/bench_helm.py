"""What a Helm plan costs in renders, the first of the chart as it is included, and in memory."""

import json
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pytest
import yaml

from app.adapters.renderers import tools
from tests.bench.memory import peak_mb
from tests.support.charts import chart, container, deployment, scaled
from tests.support.engine import fresh_tools, outcome, rendered, run, update

# Ten values, which every part of the chart has alike, so that no old value gives its place away.
PART = {
    "count": 2,
    "image": {"repository": "shop/app", "tag": "v1"},
    "log": "info",
    "port": 8080,
    "workers": 2,
    "debug": False,
    "resources": {"limits": {"memory": "128Mi"}},
    "env": [],
    "annotations": {},
}
CONTAINER = """
    args:
      - --log={{ .log }}
      - --workers={{ .workers }}
      {{- if .debug }}
      - --debug
      {{- end }}
    ports:
      - containerPort: {{ .port }}
    resources: {{- toYaml .resources | nindent 12 }}
    {{- with .env }}
    env: {{- toYaml . | nindent 12 }}
    {{- end }}"""
CHANGES = [
    scaled(5),
    container(image="shop/app:v2"),
    container(image="mirror/app:v2"),
    container(args=["--log=warn", "--workers=2"]),
    container(args=["--log=info", "--workers=4"]),
    container(args=["--log=info", "--workers=2", "--debug"]),
    container(resources={"limits": {"memory": "1Gi"}}),
    container(env=[{"name": "TRACE", "value": "on"}]),
    {"metadata": {"annotations": {"ticket": "4711"}}},
]
REFUSALS = [{"spec": {"revisionHistoryLimit": 5}}, {"spec": {"paused": True}}, container(workingDir="/srv")]


@dataclass(eq=False)
class CountingHelm:
    renders: int = 0

    def version(self):
        return tools().helm.version()

    def __call__(self, *arguments, **options):
        self.renders += 1
        return tools().helm(*arguments, **options)


def generated(size):
    names = [f"part{number}" for number in range(size // 10)]
    spec = "replicas: {{ .count }}\nrevisionHistoryLimit: 2"
    image, metadata = "{{ .image.repository }}:{{ .image.tag }}", "annotations: {{ toJson .annotations }}"
    templates = [
        f"{{{{- with .Values.{name} }}}}\n{deployment(CONTAINER, spec, name, image, metadata)}{{{{- end }}}}\n"
        for name in names
    ]
    return names, chart("".join(yaml.safe_dump({name: PART}) for name in names), *templates)


def renders(files, change, state, using=None):
    using = using or fresh_tools(helm=CountingHelm())
    before = using.helm.renders
    assert outcome(run(files, change, using=using))[0] == state
    return using.helm.renders - before


@pytest.mark.parametrize("size", [50, 500])
def bench_helm_renders(figures, size):
    names, files = generated(size)
    choose = random.Random(size).choice

    def change(patch, name=None):
        return update(rendered(files, "Deployment", name or choose(names)), patch)

    counts = [renders(files, change(patch), "reflected") for patch in CHANGES]
    figures.record(f"helm_{size}_values_renders", median(counts), f"median; at worst {max(counts)}", at_most=3)
    worst = max(renders(files, change(patch), "write_failed") for patch in REFUSALS)
    figures.record(f"helm_{size}_values_refusal_renders", worst, "at worst", at_most=25)

    warm = fresh_tools(helm=CountingHelm())
    _, same, other = (renders(files, change(scaled(to), names[-1]), "reflected", warm) for to in (3, 3, 4))
    figures.record(f"helm_{size}_values_repeat_renders", same, "the same plan again", at_most=0)
    figures.record(f"helm_{size}_values_next_renders", other, "the same field, another number", at_most=1)


def bench_helm_memory(figures, tmp_path):
    names, files = generated(500)
    change = update(rendered(files, "Deployment", names[-1]), scaled(3))
    sides = {"before.json": json.dumps(change.before), "after.json": json.dumps(change.after)}
    for path, content in ({f"repo/{path}": content for path, content in files.items()} | sides).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    command = [
        Path(sys.executable).with_name("yeke"),
        "reflect",
        "--repo=repo",
        "--before=before.json",
        "--after=after.json",
    ]
    figures.record("helm_500_values_mb", peak_mb(command, cwd=tmp_path), "the largest process", at_most=500)
