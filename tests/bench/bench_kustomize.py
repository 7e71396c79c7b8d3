"""`yeke reflect` on generated kustomize repos, and the engine in a warm process."""

import itertools

from app.adapters.renderers import tools
from app.engine.reflect import reflect
from app.engine.scope import Scope
from tests.bench.bench_reflect import command, environment, runner
from tests.bench.memory import peak_mb
from tests.engine.kustomize.repos import deployment
from tests.support.engine import fresh_tools, obj, tree_of, update

__all__ = ["environment"]  # a fixture
WORKLOADS = 22
LIVE = deployment("app-0").replace("app-0\n", "app-0\n  namespace: prod-0\n")


def generated(count):
    """For every 25 files, a base with two overlays."""
    files = {}
    for team in range(count // (WORKLOADS + 3)):
        files |= {
            f"{team}/base/app-{n}.yaml": deployment(f"app-{n}", f"team-{team}/app-{n}:v1") for n in range(WORKLOADS)
        }
        files[f"{team}/base/kustomization.yaml"] = "resources:\n" + "".join(
            f"- app-{n}.yaml\n" for n in range(WORKLOADS)
        )
        for name in ("prod", "staging"):
            files[f"{team}/{name}/kustomization.yaml"] = f"namespace: {name}-{team}\nresources:\n- ../base\n"
    return files


def planner(count):
    """Each plan asks for a new value, so that its render is never a cached one."""
    tree, warm, counts = tree_of(generated(count)), fresh_tools(), itertools.count(3)

    def plan():
        change = update(obj(LIVE), {"spec": {"replicas": next(counts)}})
        assert reflect(tree, Scope(), [change], warm).files == ["0/prod/kustomization.yaml"]

    return plan


def bench_growth(figures, tmp_path, environment):
    small, large = (command(tmp_path / str(count), generated(count), LIVE) for count in (500, 5000))
    figures.ratio("kustomize_5000_vs_500_files", runner(large, environment), runner(small, environment), 2, at_most=10)
    figures.record("kustomize_5000_files_mb", peak_mb(large, env=environment), at_most=400)


def bench_warm_engine(figures):
    small, files = planner(500), {path: content.encode() for path, content in generated(25).items()}
    figures.ratio("kustomize_warm_plan_vs_one_render", small, lambda: tools().kustomize(files, ["build", "0/prod"]))
    figures.ratio("kustomize_warm_5000_vs_500_files", planner(5000), small, at_most=1.5)
