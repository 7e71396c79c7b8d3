"""A build stays in the repo, runs no plugin, and uses the network only when allowed."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.engine.scope import Scope, SourceSettings
from app.engine.stages.kustomize.kustomization import is_remote
from app.engine.wording import say
from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    Counting,
    K,
    appended,
    changing,
    deployment,
    edits,
    edits_for,
    inline,
    overlay,
    patch_for,
    refusal,
    single,
    swapped,
    with_edits,
)
from tests.support.engine import Link, delete, fresh_tools, notes, obj, rendered, run, update

SCALE = {"spec": {"replicas": 5}}
CHANGE = update(obj(deployment(), "prod"), SCALE)
ANYWHERE = Scope("prod", sources=(SourceSettings("prod", load_anywhere=True),))


def why_not_built(files, scope=None):
    """Fails if kustomize was started."""
    reflection = run(files, CHANGE, scope=scope, using=fresh_tools(kustomize=(counting := Counting())))
    assert (reflection.state, counting.built) == ("write_failed", [])
    return reflection.reason.code, say(reflection.reason)


@pytest.fixture
def server():
    """Serves the Deployment on loopback, and notes each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(deployment().encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.url = [], f"http://127.0.0.1:{running.server_port}/web.yaml"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.mark.parametrize(
    "reference",
    ["github.com/a/b//c?ref=v1", "git@git.example.com:a/b", "ssh://x.example/a", "git::https://x.example/a"],
)
def test_every_spelling_of_an_address_is_known(reference):
    assert is_remote(reference)
    assert not is_remote("./" + reference.replace("://", "/"))


def test_a_remote_input_is_not_fetched_or_shown_with_its_password(server):
    code, sentence = why_not_built({K: f"resources:\n  - {server.url.replace('//', '//me:hunter2@')}\n"})
    assert (code, server.asked) == ("remote_input", [])
    assert server.url in sentence


def test_with_the_network_a_remote_object_gets_overrides_that_are_reused(server):
    scope, files = Scope(allow_network=True), {K: f"namespace: prod\nnamePrefix: eu-\nresources:\n  - {server.url}\n"}
    for seconds in (1, 2):
        patch = {"spec": {"minReadySeconds": seconds}}
        changed = edits_for(files, patch, "eu-web", scope=scope, renders=2)
        files = with_edits(files, changed)
    entry = (
        inline(patch_for("web", "spec:\n  minReadySeconds: 2\n"))
        + "    target:\n      kind: Deployment\n      name: web\n"
    )
    assert files[K].endswith("web.yaml\npatches:\n" + entry)
    assert (
        "$patch: delete"
        in edits(files, delete(rendered(files, "Deployment", "eu-web", scope)), scope=scope, renders=2)[K]
    )


@pytest.mark.parametrize(
    "settings",
    [
        "resources: ['{path}']",
        "resources: ['../../../../../../..{path}']",
        "resources: ['file://{path}']",
        "resources: [link.yaml]",
        "configMapGenerator: [{{name: a, FILES: ['a={path}']}}]",
        "transformers: [plugin.yaml]",
        "transformers: [plugins]",
    ],
)
def test_a_path_that_leaves_the_repo_is_refused_even_without_the_load_restriction(settings, tmp_path):
    (outside := tmp_path / "web.yaml").write_text(deployment())
    plugin = patch_for("p", f"path: {outside}\n", "PatchTransformer", "builtin")
    files = {PROD: settings.format(path=outside), "prod/link.yaml": Link(outside), "prod/plugin.yaml": plugin}
    files |= {"prod/plugins/" + K: "resources: [p.yaml]\n", "prod/plugins/p.yaml": plugin}
    code, sentence = why_not_built(
        files,
        Scope("prod", allow_network=True, sources=(*ANYWHERE.sources, SourceSettings("prod/plugins", exclude=True))),
    )
    assert code == "render_failed"
    assert "out of the repo" in sentence


@pytest.mark.parametrize(
    "settings", ["generators: [ksops.yaml]\n", "helmChartInflationGenerator: [{chartName: web}]\n"]
)
def test_plugins_are_never_run(settings):
    files = single(settings) | {"ksops.yaml": patch_for("secrets", "", "ksops", "viaduct.ai/v1")}
    assert "plugins are never run" in why_not_built(files)[1]


def test_files_above_the_root_take_the_sources_setting():
    files = {PROD: "namespace: prod\nresources:\n  - ../common/web.yaml\n", "common/web.yaml": deployment()}
    assert "source's settings" in why_not_built(files, IN_PROD)[1]
    assert edits(files, CHANGE, scope=ANYWHERE) == appended(files, PROD, "replicas:\n  - name: web\n    count: 5\n")


def test_a_linked_base_is_read_from_where_it_really_is():
    files = {
        "lib/common/" + K: "resources: [web.yaml]\n",
        "lib/common/web.yaml": deployment(),
        "lib/base/" + K: "resources: [../common]\n",
    }
    files |= {PROD: "namespace: prod\nresources: [base]\n", "prod/base": Link("../lib/base")}
    assert edits(files, CHANGE, scope=IN_PROD).keys() == {PROD}
    assert edits(files, CHANGE) == swapped(files, "lib/common/web.yaml", "replicas: 2", "replicas: 5")


def test_a_linked_manifest_is_edited_where_it_really_is():
    files = {
        K: "namespace: prod\nresources: [web.yaml]\n",
        "web.yaml": Link("real/web.yaml"),
        "real/web.yaml": deployment(),
    }
    assert edits(files, CHANGE) == swapped(files, "real/web.yaml", "replicas: 2", "replicas: 5")


@pytest.mark.parametrize(
    "broken",
    [
        {"a/" + K: "resources: [../b]\n", "b/" + K: "resources: [../a]\n"},
        {"a/" + K: "resources: [.]\n"},
        {"a/" + K: "resources: [loop]\n", "a/loop": Link("loop")},
        {"a/" + K: "resources: [{{ .Values.x }}\n"},
        {"a/" + K: "- not a map\n"},
        {"a/" + K: ""},
        {"a/" + K: "resources: 5\npatches: [7, [], {path: {}}]\nimages: x\n"},
        {"a/" + K: "resources: [x.yaml]\n", "a/x.yaml": "a: [\n"},
        {"a/" + K: "resources: []\n", "a/kustomization.yml": "resources: []\n"},
    ],
)
def test_a_broken_root_is_named_and_stops_no_other(broken):
    files = overlay() | broken
    reflection = run(files, CHANGE)
    assert reflection.files == [PROD]
    assert [note.split()[0] for note in notes(reflection, "render_failed")] == ["a"]


def test_not_found_means_could_not_look_unless_the_broken_root_is_for_another_namespace():
    unknown = update(obj(deployment("unknown"), "prod"), SCALE)
    assert refusal(overlay() | {"a/" + K: "resources: [gone.yaml]\n"}, unknown) == "render_failed"
    assert refusal(overlay() | {"a/" + K: "namespace: a\nresources: [gone.yaml]\n"}, unknown) == "not_declared"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_keep_their_encoding(encoding):
    files = single("replicas:\n  - {name: web, count: 3}\n")
    encoded = {path: content.encode(encoding) for path, content in files.items()}
    reflection = run(encoded, changing(files, SCALE))
    assert reflection.edits == {K: files[K].replace("count: 3", "count: 5").encode(encoding)}
