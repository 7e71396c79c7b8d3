import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from app.cli import main
from tests.support.manifests import config

UPDATE = ["--before", "before.yaml", "--after", "after.yaml"]


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"repo/apps/flags.yaml": config(namespace=None), "repo/.git/x.yaml": config(), "empty": "", "bad": "a: ["}
    files |= {"before.yaml": config(), "after.yaml": config(theme="dark"), "bare.yaml": config(namespace=None)}
    for path, content in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(content)
    return tmp_path / "repo"


def reflect(*arguments, **options):
    return CliRunner().invoke(main, ["reflect", "--repo", "repo", "--namespace", "shop", *arguments], **options)


def test_it_prints_the_diff_and_writes_only_when_asked(repo):
    file = repo / "apps/flags.yaml"
    file.chmod(0o750)
    result = reflect(*UPDATE, "--scope", "./apps/")
    assert result.exit_code == 0
    assert result.stdout.endswith("-  theme: light\n+  theme: dark\n")
    assert "light" in file.read_text()
    assert reflect(*UPDATE, "--write").exit_code == 0
    assert (file.read_text(), file.stat().st_mode & 0o777) == (config(namespace=None, theme="dark"), 0o750)
    assert list(file.parent.iterdir()) == [file]


def test_a_deletion_from_standard_input_takes_its_empty_folder_along(repo):
    assert reflect("--before", "-", "--write", input=config()).exit_code == 0
    assert [path.name for path in repo.iterdir()] == [".git"]


def test_a_value_that_no_server_takes_is_not_written(repo):
    result = reflect("--before", "before.yaml", "--after", "-", "--write", input=config(theme="5"))
    assert (result.exit_code, "data.theme takes a string" in result.stderr) == (2, True)
    assert "light" in (repo / "apps/flags.yaml").read_text()


@pytest.mark.parametrize(("old", "new"), [("flags", "My flags"), ("ConfigMap", "configmap"), ("shop", "Shop")])
def test_an_identity_that_no_server_takes_is_not_created(repo, old, new):
    result = reflect("--before", "before.yaml", "--after", "-", input=config().replace(old, new))
    assert (result.exit_code, f"“{new}”" in result.stderr) == (2, True)


def test_a_link_stays_a_link(repo):
    (repo / "link.yaml").symlink_to("apps/flags.yaml")
    assert reflect(*UPDATE, "--write").exit_code == 0
    assert (repo / "link.yaml").is_symlink()
    assert "dark" in (repo / "link.yaml").read_text()


def test_json_is_the_reflection_object_and_the_status_tells_the_state(repo):
    (repo / "old.yaml").write_text("a: [")
    result = reflect(*UPDATE, "--json", "--namespace", "other")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["state"], report["reason"]) == (1, "no_counterpart", "not_declared")
    assert report["objects"][0].items() >= {"kind": "ConfigMap", "name": "flags", "verb": "update"}.items()
    assert [(note["code"], note["file"]) for note in report["notes"]] == [("unreadable_file", "old.yaml")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Give --before, --after or both"),
        (["--before", "nowhere"], "nowhere"),
        (["--before", "bad"], "not valid YAML"),
        (["--before", "before.yaml", "--after", "empty"], "holds no objects"),
        (["--before", "empty", "--after", "after.yaml"], "--before is empty"),
        (["--before", "before.yaml", "--after", "bare.yaml"], "namespace in only one file"),
        ([*UPDATE, "--scope", ".."], "not inside the repo"),
        ([*UPDATE, "--scope", "/apps"], "not inside the repo"),
        ([*UPDATE, "--scope", "nope"], "no folder nope"),
        ([*UPDATE, "--values", "nope.yaml"], "no file nope.yaml"),
        ([*UPDATE, "--release", "shop"], "need one chart"),
        ([*UPDATE, "--namespace", "Shop!"], "lower-case"),
    ],
)
def test_unusable_input_is_explained_and_changes_nothing(repo, arguments, words):
    result = reflect(*arguments, "--write")
    assert (result.exit_code, result.stdout) == (2, "")
    assert words in result.stderr
    assert (repo / "apps/flags.yaml").read_text() == config(namespace=None)


def test_it_loads_no_web_stack():
    code = "import sys, app.cli.reflect; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"flask", "sqlalchemy", "pydantic", "git", "kubernetes", "requests"} & set(loaded)


def test_file_names_are_utf_8_in_any_locale(repo):
    (repo / "apps/flags.yaml").rename(repo / "apps/çay.yaml")
    (repo / "apps/kustomization.yaml").write_text("namespace: shop\nresources: [çay.yaml]\n", encoding="utf-8")
    (repo / "apps").rename(repo / "şube")
    command = [
        sys.executable,
        "-c",
        "from app.cli import main; main()",
        "reflect",
        "--repo",
        "repo",
        "--scope=şube",
        *UPDATE,
        "--write",
    ]
    subprocess.run(command, env={**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0"}, check=True, capture_output=True)
    assert "dark" in (repo / "şube/çay.yaml").read_text()
