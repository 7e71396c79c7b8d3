"""How long a change stays undone beside a self-healing Argo CD that has its default settings."""

import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import pytest

from app.demo.argocd import ArgoCD
from app.demo.cluster import SandboxCluster
from app.demo.gitea import Gitea
from tests.bench.sites import DEPLOYMENT, FOLDER, Site
from tests.support.demo import eventually, served

SAMPLES = 8  # with a webhook, and as many without
APART = 22  # seconds, so that the changes fall all over Argo CD's three minutes between looks at git


@pytest.fixture
def own_demo(tmp_path):
    """Argo CD watches every object of its cluster, so it gets one that the other benchmarks have not filled."""
    with SandboxCluster(tmp_path / "cluster") as cluster:
        yield from served(cluster, tmp_path, Gitea)


def undoing(argocd, site, delay, has_webhook):
    """Scales, and returns the seconds until Argo CD undid that and for which it stayed undone, if it did."""

    def has(replicas):
        return argocd.cluster.get("apps/v1", "Deployment", "web", site.namespace)["spec"]["replicas"] == replicas

    def push_arrives():
        site.settled(operation)
        argocd.refresh(site.namespace)

    time.sleep(delay)
    operation = site.approve(site.plan())
    applied = time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        if has_webhook:
            pool.submit(push_arrives)
        while not has(1):
            if time.monotonic() > applied + 20:
                return None
            time.sleep(0.05)
        undone = time.monotonic()
    eventually(lambda: has(2), timeout=900, pause=0.1)
    return undone - applied, time.monotonic() - undone


def bench_self_heal(figures, own_demo, tmp_path):
    with ArgoCD(tmp_path / "argocd", own_demo.cluster, own_demo.gitea) as argocd:
        files = {f"{FOLDER}/web.yaml": DEPLOYMENT.format(name="web")}
        sites = [Site(own_demo, files, deployed=()) for _ in range(2 * SAMPLES)]
        for site in sites:
            argocd.add_application(site.namespace, site.repo, FOLDER, site.namespace)
            argocd.sync([site.namespace], site.repo)
        with ThreadPoolExecutor(len(sites)) as pool:
            runs = [pool.submit(undoing, argocd, site, 10 + n * APART / 2, n % 2) for n, site in enumerate(sites)]
            polled, pushed = ([found for run in runs[start::2] if (found := run.result())] for start in (0, 1))

    def record(name, seconds):
        spread = f", {min(seconds):.1f} to {max(seconds):.1f}" if seconds else ""
        figures.record(name, median(seconds or [0]), f"{len(seconds)} of {SAMPLES} changes were undone{spread}")

    record("self_heal_undoes_after_s", [until for until, _ in polled])
    record("self_heal_undone_for_s", [undone for _, undone in polled])
    record("self_heal_undone_with_webhook_for_s", [undone for _, undone in pushed])
