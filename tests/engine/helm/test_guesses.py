"""Each case is a way in which charts use values: the template, the values, the change, and the values afterwards."""

import pytest

from tests.support.charts import CONTAINER, change, chart, config_map, container, deployment, scaled
from tests.support.engine import outcome, text, written

DIGEST = "sha256:" + "ab" * 32
OTHER_DIGEST = "sha256:" + "cd" * 32
WITH_DIGEST = '"{{ .Values.image.repo }}:{{ .Values.image.tag }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"'
BY_HELPER = """
{{- define "image" -}}
{{- $registry := default .root.registry ((.global).imageRegistry) -}}
{{- $separator := ":" -}}
{{- $end := .root.tag | toString -}}
{{- if .root.digest }}{{- $separator = "@" -}}{{- $end = .root.digest -}}{{- end -}}
{{- printf "%s/%s%s%s" $registry .root.repository $separator $end -}}
{{- end -}}
""" + deployment(image='{{ include "image" (dict "root" .Values.image "global" .Values.global) }}')
SPLIT = "global:\n  imageRegistry: ''\nimage:\n  registry: a.example\n  repository: shop/web\n  tag: v1\n  digest: ''\n"


def add_argument(argument):
    return [{"op": "add", "path": f"{CONTAINER}/args/-", "value": argument}]


def env(name, value):
    return container(env=[{"name": name, "value": value}])


IMAGES = {
    "a new digest goes to the digest": (
        deployment(image=WITH_DIGEST),
        "image:\n  repo: web\n  tag: v1\n  digest: ''\n",
        container(image=f"web:v1@{DIGEST}"),
        f"image:\n  repo: web\n  tag: v1\n  digest: '{DIGEST}'\n",
    ),
    "a new tag drops the digest": (
        deployment(image=WITH_DIGEST),
        f"image:\n  repo: web\n  tag: v1\n  digest: {DIGEST}\n",
        container(image="web:v2"),
        'image:\n  repo: web\n  tag: v2\n  digest: ""\n',
    ),
    "a digest without its algorithm": (
        deployment(image="web:v1{{ if .Values.sha }}@sha256:{{ .Values.sha }}{{ end }}"),
        "sha: ''\n",
        container(image=f"web:v1@{DIGEST}"),
        f"sha: '{DIGEST[7:]}'\n",
    ),
    "a tag that holds its digest": (
        deployment(image="{{ .Values.repo }}:{{ .Values.tag }}"),
        f"repo: web\ntag: v1@{DIGEST}\n",
        container(image=f"web:v2@{OTHER_DIGEST}"),
        f"repo: web\ntag: v2@{OTHER_DIGEST}\n",
    ),
    "the image's own registry before the global one": (
        BY_HELPER,
        SPLIT,
        container(image="b.example:5000/shop/web:v2"),
        SPLIT.replace("a.example", "b.example:5000").replace("v1", "v2"),
    ),
    "a digest that takes the tag's place": (
        BY_HELPER,
        SPLIT,
        container(image=f"a.example/shop/web@{DIGEST}"),
        SPLIT.replace("digest: ''", f"digest: '{DIGEST}'"),
    ),
    "a tag behind a prefix": (
        deployment(image="web:v{{ .Values.release | default .Chart.AppVersion }}"),
        "release:\n",
        container(image="web:v2.10"),
        'release: "2.10"\n',
    ),
    "a tag that was a number": (
        deployment(image="web:{{ .Values.tag }}"),
        "tag: 1.4\n",
        container(image="web:1.10"),
        'tag: "1.10"\n',
    ),
    "a tag under a computed key": (
        deployment(image="{{ $i := get .Values.images (camelcase .Values.app) }}web:{{ $i.tag }}"),
        "app: my-web\nimages:\n  Other: {tag: v1}\n  MyWeb: {tag: v1}\n",
        container(image="web:v2"),
        "app: my-web\nimages:\n  Other: {tag: v1}\n  MyWeb: {tag: v2}\n",
    ),
}

SCALARS = {
    "zero where a default hides it": (
        deployment(spec="replicas: {{ .Values.count | default 1 }}"),
        "count: 2\n",
        scaled(0),
        'count: "0"\n',
    ),
    "a number that is calculated with": (
        deployment(spec="replicas: {{ mul .Values.zones 2 }}"),
        "zones: 3\n",
        scaled(8),
        "zones: 4\n",
    ),
    "a value that shows its own line": (
        deployment(spec="{{- if .Values.keep }}\nrevisionHistoryLimit: {{ .Values.keep }}\n{{- end }}"),
        "a: 1\n",
        {"spec": {"revisionHistoryLimit": 3}},
        "a: 1\nkeep: 3\n",
    ),
    "a value and the switch that shows it": (
        deployment(spec="{{- if .Values.wait.enabled }}\nminReadySeconds: {{ .Values.wait.time }}\n{{- end }}"),
        "wait:\n  enabled: false\n  time: 5\n",
        {"spec": {"minReadySeconds": 9}},
        "wait:\n  enabled: true\n  time: 9\n",
    ),
    "two values behind one switch": (
        deployment(
            "{{- with .Values.probe }}{{ if .use }}\nlivenessProbe:\n  tcpSocket:\n    port: {{ .port }}\n"
            "  periodSeconds: {{ .every }}\n  timeoutSeconds: 1\n{{- end }}{{ end }}"
        ),
        "probe: {use: false, port: 80, every: 5}\n",
        container(livenessProbe={"tcpSocket": {"port": 81}, "periodSeconds": 6, "timeoutSeconds": 1}),
        "probe: {use: true, port: 81, every: 6}\n",
    ),
    "a new item made of two values behind a switch": (
        deployment(
            "{{- if .Values.stats }}\nports:\n  - containerPort: {{ .Values.at }}\n    name: {{ .Values.as }}\n"
            "{{- end }}"
        ),
        "stats: false\nat: 90\nas: a\n",
        container(ports=[{"containerPort": 91, "name": "b"}]),
        "stats: true\nat: 91\nas: b\n",
    ),
    "only the switch where the default is wanted": (
        deployment(spec="{{- if .Values.wait }}\nminReadySeconds: {{ .Values.time | default 9 }}\n{{- end }}"),
        "wait: false\n",
        {"spec": {"minReadySeconds": 9}},
        "wait: true\n",
    ),
    "a choice between branches": (
        deployment(spec='strategy:\n  type: {{ if eq .Values.mode "single" }}Recreate{{ else }}RollingUpdate{{ end }}'),
        "mode: many\n",
        {"spec": {"strategy": {"type": "Recreate"}}},
        "mode: single\n",
    ),
    "a boolean that is printed negated": (
        deployment(spec="paused: {{ not .Values.running }}"),
        "running: true\n",
        {"spec": {"paused": True}},
        "running: false\n",
    ),
    "a port, which is its item's key": (
        deployment("ports:\n  - containerPort: {{ .Values.listen }}\n    name: http"),
        "listen: 80\n",
        [{"op": "replace", "path": f"{CONTAINER}/ports/0/containerPort", "value": 81}],
        "listen: 81\n",
    ),
    "two values in one text": (
        deployment("env:\n  - name: DB\n    value: pg://{{ .Values.db.host }}:{{ .Values.db.port }}/shop"),
        "db: {host: one, port: 5432}\n",
        env("DB", "pg://two:6432/shop"),
        "db: {host: two, port: 6432}\n",
    ),
    "a value that a tpl text names": (
        deployment("env:\n  - name: URL\n    value: {{ tpl .Values.url . }}"),
        'url: "https://{{ .Values.domain }}/shop"\ndomain: a.example\n',
        env("URL", "https://b.example/shop"),
        'url: "https://{{ .Values.domain }}/shop"\ndomain: b.example\n',
    ),
    "a value that is printed in capitals": (
        deployment("env:\n  - name: LOG\n    value: {{ .Values.level | upper }}"),
        "level: info\n",
        env("LOG", "WARN"),
        "level: warn\n",
    ),
    "a list that is joined": (
        deployment('args:\n  - --zones={{ join "," .Values.zones }}'),
        "zones:\n  - a\n  - b\n",
        container(args=["--zones=a,b,c"]),
        "zones:\n  - a\n  - b\n  - c\n",
    ),
    "a value found by dig": (
        deployment(spec='replicas: {{ dig "web" "count" 1 .Values.AsMap }}'),
        "a: 1\n",
        scaled(2),
        "a: 1\nweb:\n  count: 2\n",
    ),
    "a key that is a value": (
        deployment(metadata="labels:\n  {{ .Values.label }}: shop"),
        "label: team\n",
        {"metadata": {"labels": {"team": None, "owner": "shop"}}},
        "label: owner\n",
    ),
}

COLLECTIONS = {
    "a switch before the extra arguments": (
        deployment(
            "args:\n  - run\n  {{- if .Values.v }}\n  - --verbose\n  {{- end }}\n"
            "  {{- range .Values.extra }}\n  - {{ . }}\n  {{- end }}"
        ),
        "v: false\nextra: []\n",
        add_argument("--verbose"),
        "v: true\nextra: []\n",
    ),
    "a switch before emptying the map that it shows": (
        deployment(
            metadata="{{- if or .Values.stats.use .Values.notes }}\n"
            "annotations: {{ merge (.Values.notes | default dict) .Values.stats.notes | toJson }}\n{{- end }}"
        ),
        "stats:\n  use: true\n  notes: {port: a, path: b}\n",
        {"metadata": {"annotations": None}},
        "stats:\n  use: false\n  notes: {port: a, path: b}\n",
    ),
    "a new name for a container before a copy of it": (
        deployment()
        + "{{- if .Values.side.use }}\n        - name: {{ .Values.side.called }}\n          image: side\n{{- end }}\n"
        + "{{- with .Values.more }}{{ toYaml . | nindent 8 }}{{ end }}\n",
        "side: {use: true, called: a}\nmore: []\n",
        [{"op": "replace", "path": "/spec/template/spec/containers/1/name", "value": "b"}],
        "side: {use: true, called: b}\nmore: []\n",
    ),
    "an argument for a list": (
        deployment("args:\n  - run\n  {{- range .Values.extra }}\n  - {{ . | quote }}\n  {{- end }}"),
        "extra: []  # more\n",
        add_argument("--fast"),
        "extra:  # more\n  - --fast\n",
    ),
    "an argument for a map": (
        deployment("args:\n  - run\n  {{- range $k, $v := .Values.flags }}\n  - --{{ $k }}={{ $v }}\n  {{- end }}"),
        "flags: {}\n",
        add_argument("--log=debug"),
        "flags:\n  log: debug\n",
    ),
    "a variable for a loop with its own keys": (
        deployment("env:\n{{- range .Values.vars }}\n- name: {{ .key }}\n  value: {{ .is | quote }}\n{{- end }}"),
        "vars:\n- key: A\n  is: a\n",
        [{"op": "add", "path": f"{CONTAINER}/env/-", "value": {"name": "B", "value": "on"}}],
        'vars:\n- key: A\n  is: a\n- key: B\n  is: "on"\n',
    ),
    "a variable from a secret, for a loop that takes both forms": (
        deployment("""
            env:
              {{- range $name, $it := .Values.env }}
              - name: {{ $name }}
                {{- if kindIs "map" $it }}
                {{- toYaml $it | nindent 14 }}
                {{- else }}
                value: {{ $it | quote }}
                {{- end }}
              {{- end }}"""),
        "env:\n  A: a\n",
        container(env=[{"name": "B", "valueFrom": {"secretKeyRef": {"name": "db", "key": "b"}}}]),
        "env:\n  A: a\n  B:\n    valueFrom:\n      secretKeyRef:\n        name: db\n        key: b\n",
    ),
    "a variable leaves a map": (
        deployment("env:\n{{- range $k, $v := .Values.env }}\n- name: {{ $k }}\n  value: {{ $v }}\n{{- end }}"),
        "env:\n  A: a\n  B: b\n",
        [{"op": "remove", "path": f"{CONTAINER}/env/0"}],
        "env:\n  B: b\n",
    ),
    "a variable joins templated ones": (
        deployment("env:\n  {{- tpl (toYaml .Values.env) . | nindent 12 }}"),
        "env:\n  - name: A\n    value: '{{ .Release.Name }}'\n",
        [{"op": "add", "path": f"{CONTAINER}/env/-", "value": {"name": "B", "value": "b"}}],
        "env:\n  - name: A\n    value: '{{ .Release.Name }}'\n  - name: B\n    value: b\n",
    ),
    "a variable for YAML that is given as text": (
        deployment("env:\n  {{- tpl .Values.env . | nindent 12 }}"),
        "env: |\n  - name: A\n    value: a\n",
        [{"op": "add", "path": f"{CONTAINER}/env/-", "value": {"name": "B", "value": "b"}}],
        "env: |\n  - name: A\n    value: a\n  - name: B\n    value: b\n",
    ),
    "a variable that has a value of its own": (
        deployment(
            "env:\n{{- with .Values.theme }}\n- name: THEME\n  value: {{ . }}\n"
            "{{- end }}\n{{- with .Values.env }}{{ toYaml . | nindent 10 }}{{ end }}"
        ),
        "theme: ''\nenv: []\n",
        env("THEME", "dark"),
        "theme: 'dark'\nenv: []\n",
    ),
    "resources take over from a preset": (
        deployment(
            "{{- if .Values.size }}\nresources: {{- toYaml .Values.size | nindent 12 }}\n{{- else }}\nresources:\n"
            "  limits: {cpu: 1, memory: 1Gi}\n{{- end }}"
        ),
        "size: {}\n",
        container(resources={"limits": {"memory": "2Gi"}}),
        "size:\n  limits:\n    cpu: 1\n    memory: 2Gi\n",
    ),
    "a map that is merged over the template's": (
        deployment(
            "resources:\n  limits:\n"
            '    {{- mergeOverwrite (dict "cpu" 1 "memory" "1Gi") .Values.top | toYaml | nindent 14 }}'
        ),
        "top: {}\n",
        container(resources={"limits": {"memory": "2Gi"}}),
        "top:\n  memory: 2Gi\n",
    ),
    "the right one of several workloads in a loop": (
        "{{- range $name, $app := .Values.apps }}\n---\n"
        + deployment("resources: {{ toYaml ($app.size | default dict) | nindent 12 }}", name="{{ $name }}")
        + "{{- end }}",
        "apps:\n  api: {a: 1}\n  web:\n    a: 1\n",
        container(resources={"limits": {"cpu": "500m"}}),
        "apps:\n  api: {a: 1}\n  web:\n    a: 1\n    size:\n      limits:\n        cpu: 500m\n",
    ),
    "a key that is read from a map which the chart passes around as text": (
        '{{- $app := get .Values.apps (lower (b64dec "V0VC")) | toYaml | b64enc | b64dec | fromYaml }}\n'
        + deployment("resources: {{ toJson $app.resources }}", image="{{ $app.image }}"),
        "apps:\n  api:\n    image: a\n  web:\n    image: b\n",
        container(resources={"limits": {"cpu": "500m"}}),
        "apps:\n  api:\n    image: a\n  web:\n    image: b\n    resources:\n      limits:\n        cpu: 500m\n",
    ),
    "a whole manifest in the values": (
        "{{- range .Values.objects }}\n---\n{{ toYaml . }}\n{{- end }}",
        "objects:\n  - apiVersion: apps/v1\n    kind: Deployment\n    metadata:\n      name: web\n",
        scaled(2),
        "objects:\n  - apiVersion: apps/v1\n    kind: Deployment\n    metadata:\n"
        "      name: web\n    spec:\n      replicas: 2\n",
    ),
}

TEXTS = {
    "YAML made of values": (
        config_map("app.yaml: |\n  {{- toYaml .Values.config | nindent 4 }}"),
        "config:\n  log:\n    level: info\n",
        {"data": {"app.yaml": "log:\n  format: json\n  level: warn\n"}},
        "config:\n  log:\n    level: warn\n    format: json\n",
    ),
    "two lines of a file": (
        config_map(
            "app.ini: |\n  [main]\n  workers = {{ .Values.a }}\n  threads = {{ .Values.b }}\n  log = {{ .Values.c }}"
        ),
        "a: 4\nb: 4\nc: info\n",
        {"data": {"app.ini": "[main]\nworkers = 4\nthreads = 8\nlog = warn\n"}},
        "a: 4\nb: 8\nc: warn\n",
    ),
    "a line for a text with templates in it": (
        config_map("app.conf: |\n  # managed\n  {{- tpl .Values.conf . | nindent 4 }}"),
        "conf: |\n  name {{ .Release.Name }};\n  gzip on;\n",
        {"data": {"app.conf": "# managed\nname shop;\ngzip on;\netag off;\n"}},
        "conf: |\n  name {{ .Release.Name }};\n  gzip on;\n  etag off;\n",
    ),
    "a key for a loop over files": (
        config_map("{{- range $name, $text := .Values.files }}\n{{ $name }}: {{ $text | quote }}\n{{- end }}"),
        "files:\n  a.txt: a\n",
        {"data": {"b.txt": "b"}},
        "files:\n  a.txt: a\n  b.txt: b\n",
    ),
}
CASES = IMAGES | SCALARS | COLLECTIONS | TEXTS


@pytest.mark.parametrize("name", CASES)
def test_the_value_behind_a_field_is_found_and_written(name):
    template, before, patch, after = CASES[name]

    reflection = change(chart(before, template), patch, "ConfigMap" if name in TEXTS else "Deployment")

    assert outcome(reflection) == ("reflected", None)
    assert written(reflection) == {"chart/values.yaml": text(after)}


def test_a_value_that_only_a_file_of_the_chart_names_is_found():
    files = chart("a: 1\n", config_map('conf: |\n  {{- tpl (.Files.Get "app.conf") . | nindent 4 }}'))
    files["chart/app.conf"] = "listen {{ .Values.port | default 80 }};\ngzip on;\n"

    reflection = change(files, {"data": {"conf": "listen 81;\ngzip on;\n"}}, "ConfigMap")

    assert written(reflection) == {"chart/values.yaml": "a: 1\nport: 81\n"}
