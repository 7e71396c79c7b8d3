import pytest

from app.engine.wording import say
from tests.support.charts import CHART, change, chart, config_map, container, deployment, scaled, scope_of
from tests.support.engine import create, delete, obj, outcome, rendered, run, update, written

WEB = deployment(spec="replicas: {{ .Values.replicas }}")
LIVE = obj(deployment(spec="replicas: 1"), "default")
SOPS = "replicas: 1\nsops:\n  mac: ENC[AES256_GCM,data:abc]\n"


def declined(reflection):
    assert not reflection.edits
    return reflection.reason.code, say(reflection.reason)


def test_a_fixed_field_names_its_template():
    code, sentence = declined(change(chart("replicas: 1\n", deployment(spec="replicas: 1")), scaled(2)))

    assert code == "not_a_value"
    assert "spec.replicas" in sentence
    assert "chart/templates/0.yaml" in sentence


def test_a_shared_value_is_named_with_what_else_it_would_change():
    code, sentence = declined(change(chart("replicas: 1\n", WEB, WEB.replace("web", "api")), scaled(2)))

    assert code == "render_mismatch"
    assert "follows replicas" in sentence
    assert "Deployment default/api" in sentence


def test_a_value_that_the_template_would_misprint_is_named():
    files = chart("mode: a\n", deployment("env:\n  - name: A\n    value: {{ .Values.mode }}"))

    code, sentence = declined(change(files, container(env=[{"name": "A", "value": "on"}])))

    assert code == "render_mismatch"
    assert "follows mode" in sentence


def test_a_fixed_label_or_variable_is_not_overridden_by_a_second_one():
    template = deployment(
        "env:\n  - {name: A, value: a}\n  {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}",
        metadata="labels:\n  team: a\n  {{- with .Values.labels }}{{ toYaml . | nindent 4 }}{{ end }}",
    )
    files = chart("env: []\nlabels: {}\n", template)

    assert declined(change(files, {"metadata": {"labels": {"team": "b"}}}))[0] == "not_a_value"
    assert declined(change(files, container(env=[{"name": "A", "value": "b"}])))[0] == "not_a_value"


def test_a_value_that_the_schema_refuses_quotes_helm():
    schema = '{"properties": {"replicas": {"maximum": 3}}}'

    code, sentence = declined(change(chart("replicas: 1\n", WEB) | {"chart/values.schema.json": schema}, scaled(4)))

    assert code == "render_mismatch"
    assert "maximum" in sentence


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ("base: &base\n  replicas: 1\n<<: *base\n", "anchor"),
        ("replicas: !!int 1\n", "tag"),
        (SOPS, "encrypted"),
    ],
)
def test_the_deciding_value_is_not_worked_around(values, code):
    assert declined(change(chart(values, WEB), scaled(2)))[0] == code


def test_a_switch_that_holds_a_placeholder_is_not_overwritten():
    files = chart("hold: ${HOLD}\n", deployment(spec="{{- if .Values.hold }}\npaused: true\n{{- end }}"))

    assert declined(change(files, {"spec": {"paused": None}}))[0] == "placeholder"


def test_an_anchor_on_a_value_that_does_not_decide_is_no_obstacle():
    files = chart(
        "replicas: &a 1\nb: *a\nsize: 1\n", deployment(spec="replicas: {{ min .Values.size (add .Values.replicas 9) }}")
    )

    assert written(change(files, scaled(2))) == {"chart/values.yaml": "replicas: &a 1\nb: *a\nsize: 2\n"}


def test_a_value_that_the_reconciler_sets_is_not_written():
    code, sentence = declined(
        change(chart("replicas: 5\n", WEB), scaled(2), scope=scope_of(extra_values={"replicas": 1}))
    )

    assert code == "not_a_value"
    assert "extra values" in sentence


def test_a_new_object_is_not_applicable():
    reflection = run(chart("replicas: 1\n", WEB), create(obj(config_map("a: b"), "default")))

    assert outcome(reflection) == ("not_applicable", "helm_new_object")


def test_an_object_is_deleted_by_its_own_switch_and_never_by_a_wider_one():
    inner = "{{ if .Values.config.create }}\n" + config_map("a: b") + "{{ end }}"
    both = ["{{ if .Values.enabled }}\n" + template + "{{ end }}" for template in (inner, deployment())]
    files = chart("enabled: true\nconfig:\n  create: true\n", *both)

    switched = run(files, delete(rendered(files, "ConfigMap", "web")))

    assert written(switched) == {"chart/values.yaml": "enabled: true\nconfig:\n  create: false\n"}
    assert declined(run(files, delete(rendered(files, "Deployment", "web"))))[0] == "render_mismatch"


def test_an_object_from_a_loop_goes_with_its_entry_and_one_without_a_switch_stays():
    loop = "{{- range $name, $_ := .Values.maps }}\n---\n" + config_map("a: b", "{{ $name }}") + "{{- end }}"
    files = chart("maps:\n  one: {}\n  two: {}\n", loop, deployment())

    assert written(run(files, delete(rendered(files, "ConfigMap", "two")))) == {
        "chart/values.yaml": "maps:\n  one: {}\n"
    }
    assert declined(run(files, delete(rendered(files, "Deployment", "web"))))[0] == "not_a_value"


def needing(repository):
    return {"chart/Chart.yaml": CHART + f"dependencies: [{{name: db, version: 1.x, repository: '{repository}'}}]\n"}


@pytest.mark.parametrize(
    ("broken", "scope", "code", "words"),
    [
        (
            {"chart/templates/a.yaml": '{{ required "Set the host" .Values.host }}'},
            None,
            "render_failed",
            ["Set the host", "settings"],
        ),
        ({"chart/templates/a.yaml": "{{ if }"}, None, "render_failed", ["templates/a.yaml"]),
        ({"chart/values.yaml": "a: [\n"}, None, "render_failed", ["values.yaml"]),
        ({"chart/Chart.yaml": "name: [\n"}, None, "render_failed", ["Chart.yaml"]),
        ({"chart/charts/db.tgz": b"no archive"}, None, "render_failed", ["db.tgz"]),
        ({}, scope_of("prod.yaml"), "render_failed", ["prod.yaml", "settings"]),
        (needing("@stable"), None, "render_failed", ["db", "Vendor"]),
        (needing("file://../../db"), None, "render_failed", ["db", "Vendor"]),
        (needing("file://."), None, "render_failed", ["db", "Vendor"]),
        (needing("https://charts.example.com"), None, "remote_input", ["charts.example.com", "Allow the network"]),
        ({"chart/values.schema.json": '{"$ref": "https://example.com/a.json#/b"}'}, None, "remote_input", ["a.json"]),
        ({"chart/values.schema.json": '{"$id": "https://example.com/a", "$ref": "b"}'}, None, "remote_input", ["/b"]),
        ({"chart/values.schema.json": '{"$ref": "shared/a.json"}'}, None, "render_failed", ["outside the chart"]),
        (
            {"chart/values.schema.json": '{"$ref": "file:///shared/a.json"}'},
            None,
            "render_failed",
            ["outside the chart"],
        ),
    ],
)
def test_a_chart_that_does_not_render_says_why(broken, scope, code, words):
    found, sentence = declined(run(chart("replicas: 1\n", WEB) | broken, update(LIVE, scaled(2)), scope=scope))

    assert found == code
    assert [word for word in words if word not in sentence] == []
