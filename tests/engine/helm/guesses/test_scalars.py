import pytest

from tests.engine.helm.guesses.cases import assert_written, env
from tests.support.charts import CONTAINER, container, deployment, scaled

CASES = {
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


@pytest.mark.parametrize("name", CASES)
def test_the_value_behind_a_field_is_found_and_written(name):
    assert_written(CASES[name])
