import pytest

from app.engine.report import as_json
from app.engine.wording import say
from tests.support.charts import change, chart, container, deployment, scaled, scope_of
from tests.support.engine import obj, outcome, run, update

WEB = deployment(spec="replicas: {{ .Values.replicas }}")
SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: {{ .Values.name }}\n"
VALUES = "name: login\nreplicas: 1\nauth:\n  word: hunter2  # was hunter1\n  # word: hunter0\n"
FEEDS = {
    "encoded": SECRET + "data:\n  a: {{ .Values.auth.word | b64enc }}",
    "hashed": SECRET + 'stringData:\n  a: {{ htpasswd "u" .Values.auth.word | quote }}',
    "in a loop": SECRET + "stringData:\n{{- range $k, $v := .Values.auth }}\n  {{ $k }}: {{ $v }}\n{{- end }}",
    "switched off": "{{ if .Values.on }}\n" + SECRET + "stringData: {{ toJson .Values.auth }}\n{{ end }}",
    "in a hook": SECRET + "  annotations: {helm.sh/hook: pre-install}\nstringData:\n  a: {{ .Values.auth.word }}",
    "by a helper": '{{ define "ini" }}\n[db]\nword = {{ .word }}\n{{ end }}\n'
    + SECRET
    + 'data:\n  a: {{ include "ini" .Values.auth | b64enc }}',
    "by a dotted name": SECRET
    + """  annotations: {helm.sh/hook: pre-install}
{{ $at := .Values }}{{ range splitList "." "auth.word" }}{{ $at = index $at . }}{{ end }}
{{ $_ := set .Values.auth "copy" $at }}
stringData: {a: {{ .Values.auth.copy }} }""",
    "by a detour": SECRET + 'stringData:\n  a: {{ tpl (printf "{{ .Values.%s.word }}" "auth") . }}',
}


def shown(reflection):
    return str(as_json(reflection, say)) + str(reflection.rows)


@pytest.mark.parametrize("way", FEEDS)
def test_a_value_that_feeds_a_secret_is_hidden_in_the_context(way):
    reflection = change(chart(VALUES, WEB, FEEDS[way]), scaled(2))

    assert reflection.edits == {"chart/values.yaml": VALUES.replace("replicas: 1", "replicas: 2").encode()}
    assert "hunter" not in shown(reflection)
    assert " name: login\n-replicas: 1\n+replicas: 2\n auth:\n" in reflection.diff


def test_a_secret_that_a_value_holds_as_text_is_hidden():
    values = "replicas: 1\nmore: |\n  {stringData: {a: hunter2}, kind: Secret, apiVersion: v1, metadata: {name: a}}\n"

    reflection = change(chart(values, WEB, "{{ tpl .Values.more . }}"), scaled(2))

    assert " more: |\n   ********\n" in reflection.diff


def test_a_secret_value_is_hidden_even_where_a_later_layer_overrides_it():
    scope = scope_of(extra_values={"auth": {"word": "other"}})

    assert "hunter" not in shown(change(chart(VALUES, WEB, FEEDS["encoded"]), scaled(2), scope=scope))


@pytest.mark.parametrize("way", ["encoded", "hashed", "in a hook"])
def test_a_value_that_feeds_a_secret_is_never_written(way):
    files = chart(VALUES, deployment("args:\n  - {{ .Values.auth.word }}"), FEEDS[way])

    reflection = change(files, container(args=["swordfish"]))

    assert outcome(reflection) == ("write_failed", "secret")
    assert "swordfish" not in shown(reflection)


def test_a_list_with_a_secret_in_it_is_not_copied_into_an_override():
    web = deployment(spec="replicas: {{ (first .Values.users).seats }}")
    secret = SECRET + "stringData:\n{{- range .Values.users }}\n  a: {{ .word }}\n{{- end }}"
    files = chart("name: login\nusers:\n  - {seats: 1, word: hunter2}\n", web, secret) | {"prod.yaml": "a: 1\n"}

    assert outcome(change(files, scaled(2), scope=scope_of("prod.yaml"))) == ("write_failed", "secret")


def test_helms_complaint_about_a_secret_value_does_not_quote_it():
    schema = '{"properties": {"auth": {"properties": {"word": {"pattern": "^.{20}$"}}}}}'
    files = chart(VALUES, WEB, FEEDS["encoded"]) | {"chart/values.schema.json": schema}

    reflection = run(files, update(obj(deployment(), "default"), scaled(2)))

    assert "/auth/word" in say(reflection.reason)
    assert "hunter" not in shown(reflection)


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        ("*hunter2", ".Values.word"),
        ("'*hunter2'", ".Values.word"),
        ("'{{hunter2}}'", ".Values.word"),
        ('"a\\nhunter2\\n{{ nope }}"', "tpl .Values.word . | quote"),
        ("hunter2", "fail (.Values.word | b64enc)"),
    ],
)
def test_nor_does_it_quote_a_part_or_another_spelling(word, printed):
    files = chart(f"name: login\nword: {word}\n", SECRET + "stringData:\n  a: {{ " + printed + " }}")

    reflection = run(files, update(obj(deployment(), "default"), scaled(2)))

    assert outcome(reflection) == ("write_failed", "render_failed")
    assert "hunter" not in shown(reflection)
    assert "aHVudGVy" not in shown(reflection)


def test_a_conflict_does_not_show_a_value_that_also_feeds_a_secret():
    files = chart(VALUES, deployment("args:\n  - --word={{ .Values.auth.word }}"), FEEDS["encoded"])

    reflection = run(files, update(obj(deployment("args: [--word=old]"), "default"), container(args=["--word=new"])))

    assert "The repo has ******** for" in shown(reflection)
    assert "hunter" not in shown(reflection)


def test_a_random_default_is_no_conflict_and_is_not_shown():
    files = chart("word: ''\n", deployment("args:\n  - {{ .Values.word | default (randAlpha 20) }}"))

    reflection = run(files, update(obj(deployment("args: [old]"), "default"), container(args=["new"])))

    assert (reflection.edits, reflection.notes) == ({"chart/values.yaml": b"word: 'new'\n"}, [])


@pytest.mark.parametrize(
    "values",
    [
        "replicas: 1\nauth:\n  # until May: hunter1\n  word: hunter2\n",
        "replicas: 1\n# until May: hunter1\n\nauth:\n  word: hunter2\n",
        "replicas: 1\nauth:  # until May: hunter1\n  word: hunter2\n",
    ],
)
def test_a_comment_above_a_secret_value_is_hidden(values):
    reflection = change(chart(f"name: login  # stays\n{values}", WEB, FEEDS["encoded"]), scaled(2))

    assert "hunter" not in shown(reflection)
    assert "# stays" in reflection.diff
