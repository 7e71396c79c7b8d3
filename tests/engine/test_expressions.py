"""An edit to a text keeps the expressions that the repo writes in it."""

import pytest

from tests.engine.helm.guesses.cases import assert_written, env
from tests.engine.kustomize.repos import CONTAINER, deployment, edits_for, setting, single, swapped
from tests.support import charts

NOTE = charts.deployment(metadata='annotations:\n  note: "see {{ tpl .Values.url . }} now"')
ENV_AS_TEXT = charts.deployment("env:\n  {{- tpl .Values.more . | nindent 12 }}")
GUARDED = "zone: a\nmore: |\n  {{- if .Values.zone }}\n  - name: ZONE\n    value: {{ .Values.zone }}-1\n  {{- end }}\n"


def note(text):
    return {"metadata": {"annotations": {"note": text}}}


CASES = {
    "a value that is part of the field": (
        NOTE,
        "url: 'http://{{ .Release.Name }}.{{ .Release.Namespace }}:80/a'\n",
        note("see http://shop.default:8080/a now"),
        "url: 'http://{{ .Release.Name }}.{{ .Release.Namespace }}:8080/a'\n",
    ),
    "only the expression whose own part changed goes": (
        NOTE,
        "url: 'http://{{ .Release.Name }}.{{ .Release.Namespace }}:80/a'\n",
        note("see http://cart.default:80/a now"),
        "url: 'http://cart.{{ .Release.Namespace }}:80/a'\n",
    ),
    "an item of a list": (
        charts.deployment("args:\n  {{- tpl (toYaml .Values.args) . | nindent 12 }}"),
        "args:\n  - --id={{ .Release.Name }}\n  - --db={{ .Release.Name }}-db:1\n",
        charts.container(args=["--id=shop", "--db=shop-db:2"]),
        "args:\n  - --id={{ .Release.Name }}\n  - --db={{ .Release.Name }}-db:2\n",
    ),
    "YAML as text, inside a condition": (ENV_AS_TEXT, GUARDED, env("ZONE", "a-2"), GUARDED.replace("}}-1", "}}-2")),
    "YAML as text gains an item": (
        ENV_AS_TEXT,
        "more: |\n  - name: ID\n    value: {{ .Release.Name }}\n",
        [{"op": "add", "path": f"{CONTAINER}/env/-", "value": {"name": "A", "value": "1"}}],
        'more: |\n  - name: ID\n    value: {{ .Release.Name }}\n  - name: A\n    value: "1"\n',
    ),
    "an empty text gains YAML": (ENV_AS_TEXT, 'more: ""\n', env("A", "b"), "more: |\n  - name: A\n    value: b\n"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_helm_value_keeps_its_templates(case):
    assert_written(CASES[case])


def test_two_lines_of_a_file_keep_their_templates():
    template = charts.config_map("app.conf: |\n  # managed\n  {{- tpl .Values.conf . | nindent 4 }}")
    values = "conf: |\n  a {{ .Release.Name }}:1\n  b {{ .Release.Name }}\n  c {{ .Release.Name }}:1\n"
    patch = {"data": {"app.conf": "# managed\na shop:2\nb shop\nc shop:2\n"}}
    assert_written((template, values, patch, values.replace(":1", ":2")), "ConfigMap")


def test_a_manifest_keeps_its_vars():
    files = single(
        "vars:\n  - name: SELF\n    objref: {apiVersion: apps/v1, kind: Deployment, name: web}\n",
        web=deployment(more="command: [run, $(SELF), 'http://$(SELF):80/$(POD)']\n"),
    )
    written = edits_for(files, setting(f"{CONTAINER}/command/2", "http://web:81/$(POD)", "replace"))
    assert written == swapped(files, "web.yaml", ":80/", ":81/")
