import json
import os
import subprocess
import sys

import pytest

from app.adapters.renderers import MEGABYTE, Program, tools
from app.engine.cache import TransientError
from app.engine.wording import say
from app.messages import Failure
from tests.support.manifests import config


@pytest.fixture
def python(monkeypatch):
    """Stands in for a renderer that misbehaves."""
    monkeypatch.setenv("YEKE_PROGRAM_SCRIPT", sys.executable)
    return lambda code, files=None, **caps: Program("script", **caps)(files or {}, ["-S", "-c", code])


def test_kustomize_renders_the_given_files():
    files = {"a/kustomization.yaml": b"namePrefix: x-\nresources: [c.yaml]", "a/c.yaml": config().encode()}
    assert b"name: x-flags" in tools().kustomize(files, ["build", "a"])


def test_a_renderers_complaint_names_repo_paths_only():
    with pytest.raises(Failure) as raised:
        tools().kustomize({"a/kustomization.yaml": b"resources: [gone.yaml]"}, ["build", "a"])
    assert "a/gone.yaml" in say(raised.value.message)
    assert "yeke-render" not in say(raised.value.message)
    assert not isinstance(raised.value, TransientError)


def test_a_renderer_sees_only_its_files_and_none_of_the_servers_environment(python, monkeypatch):
    monkeypatch.setenv("YEKE_SECRET_KEY", "hunter2")
    seen = json.loads(python("import json, os; print(json.dumps([os.listdir(), dict(os.environ)]))", {"a": b""}))
    assert (seen[0], seen[1]["PATH"]) == (["a"], "")
    assert "hunter2" not in str(seen)


@pytest.mark.parametrize(
    ("code", "caps", "key"),
    [
        ("import time; time.sleep(60)", {"seconds": 0.2}, "limit.time"),
        ("print('x' * 2_000_000)", {"output": MEGABYTE}, "limit.output"),
    ],
)
def test_caps(python, code, caps, key):
    with pytest.raises(Failure, match=key):
        python(code, **caps)


def test_a_chart_that_eats_memory_is_stopped():
    chart = {
        "Chart.yaml": b"{apiVersion: v2, name: a, version: 1.0.0}",
        "templates/a.yaml": b'{{ repeat 900000000 "x" }}',
    }
    with pytest.raises(Failure, match=r"limit\.memory"):
        Program("helm", memory=400 * MEGABYTE)(chart, ["template", "."])


def test_a_missing_program_is_a_passing_failure(monkeypatch):
    monkeypatch.setenv("YEKE_PROGRAM_HELM", "no-such-helm")
    with pytest.raises(TransientError) as raised:
        tools().helm.version()
    assert "YEKE_PROGRAM_HELM" in say(raised.value.message)


def test_a_name_outside_ascii_is_rendered_in_any_locale():
    code = r"""
from app.adapters.renderers import tools
files = {"\u015f/kustomization.yaml": "resources: [\u011f.yaml]".encode(), "\u015f/\u011f.yaml": input().encode()}
print(tools().kustomize(files, ["build", "\u015f"]).decode())
"""
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    manifest = json.dumps({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "flags"}})
    said = subprocess.check_output([sys.executable, "-c", code], input=manifest, env=ascii_only, text=True)
    assert "name: flags" in said
