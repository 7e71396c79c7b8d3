"""Values that a template loops over, or reads through a fallback."""

import pytest

from tests.engine.helm.guesses.cases import assert_written
from tests.support.charts import CONTAINER, change, chart, container, deployment, scaled
from tests.support.engine import notes, outcome

NUMBERED = deployment("env:\n{{- range $i, $_ := .Values.db.steps }}\n  - {name: S{{ $i }}_{{ .op }}}\n{{- end }}")
OTHER = "mail:\n  steps:\n    - op: restore\n"
PORTS = "".join(f"          - {{containerPort: {8000 + n}, name: web{n}}}\n" for n in range(24))
WORKLOADS = f"workloads:\n  web:\n    containers:\n      main:\n        ports:\n{PORTS}    kind: web\n    size: small\n"


def steps(*names):
    return [{"op": "replace", "path": f"{CONTAINER}/env", "value": [{"name": name} for name in names]}]


CASES = {
    "an item goes from a list whose positions show": (
        NUMBERED,
        "db:\n  steps:\n    - op: restore\n    - op: check\n    - op: backup\n",
        steps("S0_check", "S1_backup"),
        "db:\n  steps:\n    - op: check\n    - op: backup\n",
    ),
    "an item like another list's comes first in such a list": (
        NUMBERED,
        OTHER + "db:\n  steps:\n    - op: check\n    - op: backup\n",
        steps("S0_restore", "S1_check", "S2_backup"),
        OTHER + "db:\n  steps:\n    - op: restore\n    - op: check\n    - op: backup\n",
    ),
    "a map printed into one argument": (
        deployment("args:\n  - --tags={{ range $k, $v := .Values.tags }}{{ $k }}:{{ $v }};{{ end }}"),
        "tags:\n  rack: r1\n",
        container(args=["--tags=rack:r1;tier:2;zone:west;"]),
        "tags:\n  rack: r1\n  tier: 2\n  zone: west\n",
    ),
    "a map of flags printed into a command": (
        deployment('args: ["run{{ range $k, $v := .Values.flags }} --{{ $k }}={{ $v }}{{ end }}"]'),
        "flags:\n  debug: false\n",
        container(args=["run --debug=false --port=80"]),
        "flags:\n  debug: false\n  port: 80\n",
    ),
    "a list printed into a command": (
        deployment('args: ["run{{ range .Values.more }} {{ . }}{{ end }}"]'),
        "more:\n  - -q\n",
        container(args=["run -q -v"]),
        "more:\n  - -q\n  - -v\n",
    ),
    "a loop that prints a map in flow style": (
        deployment(
            "env:\n{{- range .Values.refs }}\n"
            "  - {name: {{ .as }}, valueFrom: {configMapKeyRef: {name: {{ .map }}, key: {{ .key }}}}}\n{{- end }}"
        ),
        "refs: []\n",
        container(env=[{"name": "A", "valueFrom": {"configMapKeyRef": {"name": "b", "key": "c"}}}]),
        "refs:\n  - as: A\n    map: b\n    key: c\n",
    ),
    "an entry that becomes a map": (
        deployment(
            "env:\n{{- range $k, $v := .Values.env }}\n  - name: {{ $k }}\n"
            '    {{- if kindIs "string" $v }}\n    value: {{ $v }}\n'
            "    {{- else }}\n    {{- toYaml $v | nindent 14 }}\n    {{- end }}\n{{- end }}"
        ),
        "env:\n  POD: none\n",
        [{"op": "replace", "path": f"{CONTAINER}/env/0", "value": {"name": "POD", "valueFrom": {"x": "z"}}}],
        "env:\n  POD:\n    valueFrom:\n      x: z\n",
    ),
    "a value that takes the place of an else branch": (
        deployment(spec='replicas: {{ if hasKey .Values.web "count" }}{{ .Values.web.count }}{{ else }}2{{ end }}'),
        "web:\n  port: 80\n",
        scaled(4),
        "web:\n  port: 80\n  count: 4\n",
    ),
    "a number with a fixed unit": (
        deployment('resources:\n  limits:\n    cpu: "{{ .Values.milli }}m"'),
        "milli: 500\n",
        container(resources={"limits": {"cpu": "2"}}),
        "milli: 2000\n",
    ),
    "a map that is handed on as text, among many that look like parts of the object": (
        '{{- $all := dict "all" .Values.workloads | toJson | b64enc | b64dec | fromJson }}{{ $own := $all.all.web }}\n'
        + deployment("{{- toYaml $own.containers.main | nindent 10 }}", "replicas: {{ $own.replicas | default 1 }}"),
        WORKLOADS,
        scaled(3),
        WORKLOADS + "    replicas: 3\n",
    ),
    "another field that only falls back to the value": (
        deployment(
            spec="replicas: {{ .Values.count }}\nminReadySeconds: {{ .Values.wait | default .Values.count }}",
        ),
        "count: 2\n",
        scaled(4),
        "count: 4\nwait: 2\n",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_edit_is_the_one_that_the_template_reads(case):
    assert_written(CASES[case])


@pytest.mark.parametrize(("replicas", "named"), [("2", None), ("{{ min .Values.count 2 }}", "count")])
def test_the_reason_names_a_value_only_if_one_is_printed_at_the_field(replicas, named):
    reflection = change(chart("count: 2\n", deployment(spec=f"replicas: {replicas}")), scaled(9))
    assert outcome(reflection) == ("write_failed", "not_a_value")
    assert reflection.reason.params.get("value") == named


@pytest.mark.parametrize(("tag", "warned"), [('""', True), ("v1", False)])
def test_a_tag_over_the_charts_own_version_is_a_warning(tag, warned):
    template = deployment(image="shop/web:{{ .Values.image.tag | default .Chart.AppVersion }}")
    reflection = change(chart(f"image:\n  tag: {tag}\n", template), container(image="shop/web:v9"))
    assert outcome(reflection) == ("reflected", None)
    assert bool(notes(reflection, "pins_value")) == warned
