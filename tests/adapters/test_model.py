import json
import threading

import pytest

from app.adapters import model
from app.engine.wording import say
from app.kube import Identity
from tests.support.charts import chart, config_map, deployment, scaled, scope_of
from tests.support.endpoint import endpoint
from tests.support.engine import create, fresh_tools, notes, obj, outcome, rendered, run, update, written
from tests.support.small_model import small_model

PLANTED = "planted-in-a-body"
WEB = deployment(spec="replicas: {{ .Values.replicas }}", image="{{ .Values.image }}") + f"# {PLANTED}\n"
FILES = chart(f"replicas: 1\nimage: {PLANTED}\n", WEB)
FILES |= {"chart/values-prod.yaml": f"replicas: 5  # {PLANTED}\n", "chart/values-test.yaml": "replicas: 2\n"}


@pytest.fixture(autouse=True)
def _forget_advisers():
    model.adviser.cache_clear()


def saying(text):
    return lambda _: (200, json.dumps({"choices": [{"message": {"role": "assistant", "content": text}}]}))


def scale_production(server, scope=None):
    live = rendered(FILES, "Deployment", "web", scope_of("chart/values-prod.yaml"))
    tools = fresh_tools(adviser=model.adviser(f"{server.url}/v1", "small", "the-key"))
    return run(FILES, update(live, scaled(6)), scope=scope, using=tools)


def test_a_values_file_that_the_render_bears_out_is_edited_and_the_card_says_who_chose_it():
    with endpoint(saying("`chart/values-prod.yaml`\n")) as server:
        reflection = scale_production(server)

    assert written(reflection) == {"chart/values-prod.yaml": f"replicas: 6  # {PLANTED}\n"}
    assert "the model suggested chart/values-prod.yaml" in notes(reflection, "advised_values")[0]
    (request,) = server.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer the-key")
    assert "Deployment default/web" in request.body
    assert PLANTED not in str(request)


@pytest.mark.parametrize(
    "respond",
    [
        saying("chart/values-test.yaml"),
        saying("I would pick chart/values-prod.yaml, or perhaps the other one."),
        saying("../elsewhere/values.yaml"),
        saying("chart/values-missing.yaml"),
        saying("chart/templates/0.yaml"),
        lambda _: (200, "<html>"),
        lambda _: (500, "{}"),
    ],
    ids=["another environment", "prose", "outside", "missing", "a template", "no JSON", "an error"],
)
def test_a_wrong_or_unusable_answer_changes_nothing(respond):
    with endpoint(respond) as server:
        reflection = scale_production(server)

    assert len(server.requests) == 1
    assert outcome(reflection) == ("write_failed", "ambiguous")
    assert not notes(reflection, "advised_values")


def test_the_model_is_not_asked_where_the_settings_say():
    with endpoint(saying("chart/values-test.yaml")) as server:
        reflection = scale_production(server, scope_of("chart/values-prod.yaml"))

    assert (list(reflection.edits), server.requests) == (["chart/values-prod.yaml"], [])


def test_a_new_object_goes_where_the_model_suggests_when_no_folder_is_nearer():
    files = {f"{folder}/{name}.yaml": config_map(f"a: {PLANTED}", name) for folder, name in ("xa", "yb")}
    new = obj(config_map(f"b: {PLANTED}", "c"), "default")

    with endpoint(saying("y/b.yaml")) as server:
        reflection = run(files, create(new), using=fresh_tools(adviser=model.adviser(server.url, "small")))

    assert list(reflection.edits) == ["y/c.yaml"]
    assert "model suggested" in say(reflection.rows[0].inputs[0])
    assert len(server.requests) == 1
    assert PLANTED not in str(server.requests)


def ask(adviser, name):
    return adviser("new_object", Identity("", "Service", "shop", name), ["a.yaml", "b.yaml"])


def test_a_silent_model_is_waited_for_once(monkeypatch):
    monkeypatch.setattr(model, "WAIT_SECONDS", 0.05)
    over = threading.Event()
    with endpoint(lambda request: over.wait(30) and saying("a.yaml")(request)) as server:
        adviser = model.adviser(server.url, "small")
        first = ask(adviser, "one")
        over.set()
        monkeypatch.setattr(model, "WAIT_SECONDS", 30)

        assert (first, ask(adviser, "two")) == (None, None)


def test_a_model_that_is_down_gives_no_answer_but_an_earlier_one_stays():
    with endpoint(saying("<think>b.yaml?</think>\na.yaml")) as server:
        adviser = model.adviser(server.url, "small")
        first = ask(adviser, "one")

    assert (first, ask(adviser, "two"), ask(adviser, "one")) == ("a.yaml", None, "a.yaml")


def refusing(*parameters):
    """Answer as OpenAI's reasoning models do, which name one unsupported parameter at a time."""

    def respond(request):
        for name in parameters:
            if name in json.loads(request.body):
                error = {"message": f"Unsupported parameter: '{name}'", "type": "invalid_request_error", "param": name}
                return 400, json.dumps({"error": error})
        return saying('{"path": "b.yaml"}')(request)

    return respond


@pytest.mark.parametrize("refused", [(), ("max_tokens", "temperature"), ("response_format", "max_completion_tokens")])
def test_only_the_parameters_that_a_model_refuses_are_left_out(refused):
    with endpoint(refusing(*refused)) as server:
        assert ask(model.adviser(server.url, "small"), "one") == "b.yaml"

    first, last = (json.loads(server.requests[index].body) for index in (0, -1))
    assert first["response_format"]["json_schema"]["schema"]["properties"]["path"]["enum"] == ["a.yaml", "b.yaml"]
    assert last.keys() == first.keys() - set(refused)


def test_the_log_has_the_servers_reason_but_not_the_key(caplog):
    with endpoint(lambda _: (401, '{"error": {"message": "Incorrect API key provided: the-key"}}')) as server:
        assert ask(model.adviser(server.url, "small", "the-key"), "one") is None

    assert 'HTTP 401: {"error": {"message": "Incorrect API key provided: ***"}}' in caplog.text


@pytest.mark.long
def test_a_real_model_always_answers_with_a_listed_path_and_the_render_decides(tmp_path, monkeypatch):
    monkeypatch.setattr(model, "WAIT_SECONDS", 300)
    apps = ["web", "search", "payments", "billing", "mail", "queue"]
    paths = [f"apps/{app}/deployment.yaml" for app in apps]
    with small_model(tmp_path) as server:
        adviser = model.adviser(f"{server.url}/v1", "small", "the-key")
        answers = [adviser("new_object", Identity("", "Service", app, app), paths) for app in apps]
        reflection = scale_production(server)

    assert set(answers) <= set(paths)
    assert outcome(reflection) == ("write_failed", "ambiguous") or list(reflection.edits) == ["chart/values-prod.yaml"]
    print(f"\n{sum(map(str.__eq__, answers, paths))} of {len(paths)} places are right; values: {outcome(reflection)}")
