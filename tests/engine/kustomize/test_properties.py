"""Whatever is called reflected must hold when kustomize builds the edited files, outside the engine."""

import random
import re
import shutil
import subprocess

import pytest
from ruamel.yaml import YAML

from app.adapters import programs
from app.engine.scope import Scope
from app.engine.wording import say
from app.kube import Change
from tests.engine.kustomize import generate
from tests.engine.kustomize.repos import K, with_edits
from tests.support.engine import run, written

HASH = re.compile(r"settings-[2456789bcdfghkmt]{10}")


def build(files, root, folder):
    shutil.rmtree(folder, ignore_errors=True)
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode())
    output = subprocess.run([programs.find("kustomize"), "build", folder / root], capture_output=True, check=True)
    return list(YAML(typ="safe").load_all(output.stdout))


def comparable(value, key=""):
    """Without hashes, empty maps, and the order of variables that do not refer to each other."""
    if isinstance(value, dict):
        return {k: kept for k, child in value.items() if (kept := comparable(child, k)) != {}}
    if isinstance(value, list):
        is_unordered = key == "env" and "$(" not in str(value)
        return [comparable(item) for item in (sorted(value, key=lambda v: v["name"]) if is_unordered else value)]
    return HASH.sub("settings", value) if isinstance(value, str) else value


def by_name(objects):
    return {(obj["kind"], obj["metadata"]["name"]): obj for obj in map(comparable, objects)}


def without_stamps(objects, new):
    """The build may add labels and annotations to a new object."""
    named = ({part: obj["metadata"][part] for part in ("name", "namespace")} for obj in objects)
    return [
        obj | {"metadata": name} if name == new["metadata"] else obj for obj, name in zip(objects, named, strict=True)
    ]


def trial(seed, folder, steps):
    """Each change builds on the edits before it, so overrides are met again."""
    rng = random.Random(seed)
    files, scope = generate.tree(rng), Scope(rng.choice([".", "prod"]))
    files = (
        files if rng.randrange(3) else {path: text for path, text in files.items() if not path.startswith("staging")}
    )
    original, objects = files, build(files, "prod", folder)
    for _ in range(steps):
        before, after = generate.change(rng, objects)
        reflection = run({path: text.encode() for path, text in files.items()}, Change(before, after), scope=scope)
        assert reflection.state == "reflected", say(reflection.reason)
        assert all(path.startswith(scope.path.strip(".")) for path in reflection.files)
        expected = [obj for obj in objects if obj is not before] + [after] * bool(after)
        files = with_edits(files, written(reflection))
        objects = build(files, "prod", folder)
        assert by_name(objects if before else without_stamps(objects, after)) == by_name(expected)
    if "staging/" + K in files:
        assert build(files, "staging", folder) == build(original, "staging", folder)


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(2, 8))])
def test_every_everyday_change_is_reflected_and_changes_nothing_else(seed, tmp_path):
    trial(seed, tmp_path / "repo", steps=5)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 145))
def test_the_same_over_many_trees(seed, tmp_path):
    trial(seed, tmp_path / "repo", steps=8)
