import pytest

from tests.engine.helm.guesses.cases import assert_written, env
from tests.support.charts import CONTAINER, container, deployment, scaled


def add_argument(argument):
    return [{"op": "add", "path": f"{CONTAINER}/args/-", "value": argument}]


CASES = {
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


@pytest.mark.parametrize("name", CASES)
def test_the_value_behind_a_list_or_map_is_found_and_written(name):
    assert_written(CASES[name])
