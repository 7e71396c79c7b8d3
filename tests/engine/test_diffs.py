import subprocess

import pytest

from app.engine.stages.plain import Plain
from tests.support.engine import create, delete, obj, run, update
from tests.support.manifests import WEB, config, in_container, manifest

DARKEN = update(obj(config()), {"data": {"theme": "dark"}})


def test_git_applies_the_diff_and_gets_the_edit(tmp_path):
    files = {"my web.yaml": WEB.replace("\n", "\r\n"), "flags.yaml": config().rstrip(), "old.yaml": config("old")}
    for path, content in files.items():
        (tmp_path / path).write_bytes(content.encode())
    patch = in_container(resources={"limits": {"cpu": 1}}) | {"metadata": {"labels": {"a": "b"}}}
    changes = [update(obj(WEB), patch), DARKEN, delete(obj(config("old"))), create(obj(config("new")))]
    reflection = run({path: content.encode() for path, content in files.items()}, *changes)
    subprocess.run(["git", "apply"], input=reflection.diff.encode(), cwd=tmp_path, check=True)
    assert len(reflection.edits) == 4
    assert {f.name: f.read_bytes() for f in tmp_path.iterdir()} == {p: c for p, c in reflection.edits.items() if c}


@pytest.mark.parametrize(
    "body",
    [
        "data:\n  word: hunter2\n",
        "stringData:\n  word: |\n    hunter2\n    hunter2\n",
        "stringData:\n  word: | # hunter2\n    x\n",
        "stringData: {word: 'hunter2', more: \"hunter2\n  hunter2\"}\n",
        "data:\n  # was: hunter2\n  word: eA== # hunter2\n  # old: hunter2\n",
        "data: {}\n  # word: hunter2\n",
        "type: &w hunter2\ndata: {word: *w}\n",
        "  annotations:\n    kubectl.kubernetes.io/last-applied-configuration: |\n      {hunter2}\ntype: Opaque\n",
    ],
)
def test_secret_values_are_hidden_in_removed_lines_and_in_context(body):
    secret = manifest("Secret", "login", body=body)
    files = {"all.yaml": f"{secret}---\ndata: {{theme: light}}\n{manifest('ConfigMap', 'flags')}"}
    for change in (DARKEN, delete(obj(secret))):
        reflection = run(files, change)
        assert "********" in reflection.diff
        assert "hunter2" not in reflection.diff
    assert b"hunter2" in run(files, DARKEN).edits["all.yaml"]


@pytest.mark.parametrize("start", ["", "\ufeff", "---\n", config("other") + "---\n"])
def test_comments_above_a_secret_are_hidden(start):
    secret = manifest("Secret", "login", body="data: {word: eA==}\n")
    diff = run({"a.yaml": f"{start}# echo hunter2 | base64\n\n{secret}"}, delete(obj(secret))).diff
    assert "# ********" in diff
    assert "hunter2" not in diff


def test_a_secret_inside_another_object_is_hidden_and_a_reference_to_one_is_not():
    body = "objects:\n- {kind: Secret, name: a} # seen\n- {kind: Secret, stringData: {word: hunter2}}\nmessage: a\n"
    template = manifest("Template", "t", body=body)
    diff = run({"a.yaml": template}, update(obj(template), {"message": "b"})).diff
    assert "name: a} # seen\n - {kind: Secret, stringData: {word: ********}}\n-message: a\n+message: b\n" in diff


def test_a_stage_can_hide_more(monkeypatch):
    def secret_spans(_, workspace, source, render, path):
        return [(start := workspace.text(path).index("theme: ") + 7, workspace.text(path).index("\n", start))]

    monkeypatch.setattr(Plain, "secret_spans", secret_spans)
    assert run({"a.yaml": config()}, DARKEN).diff.endswith("-  theme: ********\n+  theme: ********\n")
