"""`yeke reflect` on generated plain repos, and the engine in a warm process."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from app.engine.reflect import reflect
from app.engine.scope import Scope
from tests.bench.memory import peak_mb
from tests.support.engine import fresh_tools, obj, tree_of, update
from tests.support.manifests import WEB


def generated(count):
    """Five Deployments to a folder."""
    others = {f"apps/{n // 5}/{n}.yaml": WEB.replace("name: web", f"name: web-{n}") for n in range(1, count)}
    return {"apps/0/web.yaml": WEB} | others


@pytest.fixture
def environment(tmp_path):
    """Both sides run from compiled files, as an installed package does."""
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return kept | {"PYTHONPYCACHEPREFIX": str(tmp_path / "compiled")}


def command(folder, repo, live=WEB):
    files = {f"repo/{path}": content for path, content in repo.items()}
    for path, content in (files | {"before": live, "after": live.replace("replicas: 2", "replicas: 3")}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    options = [f"--{name}={folder / name}" for name in ("repo", "before", "after")]
    return [str(Path(sys.executable).with_name("yeke")), "reflect", "--json", *options]


def runner(arguments, environment):
    return partial(subprocess.run, arguments, env=environment, check=True, stdout=subprocess.DEVNULL)


def bench_start(figures, tmp_path, environment):
    baseline = runner([sys.executable, "-c", "import ruamel.yaml"], environment)
    figures.ratio(
        "reflect_vs_importing_ruamel", runner(command(tmp_path, generated(1)), environment), baseline, at_most=4
    )


def bench_growth(figures, tmp_path, environment):
    small, large = (command(tmp_path / str(count), generated(count)) for count in (500, 5000))
    figures.ratio("reflect_5000_vs_500_files", runner(large, environment), runner(small, environment), 5, at_most=10)
    figures.record("reflect_5000_files_mb", peak_mb(large, env=environment), at_most=400)


def bench_warm_engine(figures):
    tree, change, warm = tree_of(generated(5000)), update(obj(WEB), {"spec": {"replicas": 3}}), fresh_tools()

    def plan(tools):
        assert reflect(tree, Scope(), [change], tools).files == ["apps/0/web.yaml"]

    figures.ratio("engine_warm_vs_cold_5000_files", lambda: plan(warm), lambda: plan(fresh_tools()), 5)
