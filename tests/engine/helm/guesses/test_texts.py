import pytest

from tests.engine.helm.guesses.cases import assert_written
from tests.support.charts import change, chart, config_map
from tests.support.engine import written

CASES = {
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


@pytest.mark.parametrize("name", CASES)
def test_the_value_behind_a_config_maps_text_is_found_and_written(name):
    assert_written(CASES[name], "ConfigMap")


def test_a_value_that_only_a_file_of_the_chart_names_is_found():
    files = chart("a: 1\n", config_map('conf: |\n  {{- tpl (.Files.Get "app.conf") . | nindent 4 }}'))
    files["chart/app.conf"] = "listen {{ .Values.port | default 80 }};\ngzip on;\n"

    reflection = change(files, {"data": {"conf": "listen 81;\ngzip on;\n"}}, "ConfigMap")

    assert written(reflection) == {"chart/values.yaml": "a: 1\nport: 81\n"}
