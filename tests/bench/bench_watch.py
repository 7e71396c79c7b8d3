"""What watching many clusters costs, and how soon a change by hand is listed.

One API server with one set of objects stands in for all the clusters. It is registered once for each, and Yeke keeps
separate connections and snapshots for each registration.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import pytest

from app.demo.cluster import SandboxCluster
from app.demo.gitea import Gitea
from app.demo.network import free_port
from app.demo.portal import Portal
from tests.bench.bench_drift import manifest
from tests.bench.memory import resident_mb
from tests.bench.sites import Site, rest, source
from tests.support.demo import DemoForTests, eventually
from tests.support.drift import Kubectl

CLUSTERS, NAMESPACES, OBJECTS = 20, 50, 5000


@pytest.fixture
def crowded(tmp_path):
    """A cluster of its own, with as many Deployments, Services and ConfigMaps, and the names of their namespaces."""
    with SandboxCluster(tmp_path / "cluster") as cluster, ThreadPoolExecutor(4) as pool:
        names = [f"team-{number}" for number in range(NAMESPACES)]
        for name in names:
            cluster.create_namespace(name)
        list(pool.map(lambda n: cluster.apply([manifest(n)], names[n % NAMESPACES]), range(OBJECTS)))
        yield cluster, names


def bench_watch(figures, crowded, tmp_path):
    cluster, namespaces = crowded
    with (
        Gitea(tmp_path / "gitea") as gitea,
        Gitea(tmp_path / "other-gitea") as other_gitea,
        Portal(tmp_path / "busy", free_port()) as busy,
        Portal(tmp_path / "idle", free_port()) as idle,
    ):
        demo, other = DemoForTests(cluster, gitea, busy), DemoForTests(cluster, other_gitea, idle)
        for each in (demo, other):  # the sample's binding is not narrowed, and would have all the objects watched
            each.api("admin").delete(f"/clusters/{each.cluster_id}/binding").raise_for_status()
        beside, alone = Site(demo, source("plain")), Site(other, source("plain"))
        for site in (beside, alone):
            site.warm_up()
        admin, before_mb, started = demo.api("admin"), sum(resident_mb(busy.process.pid)), time.monotonic()
        binding = {"repo": demo.register_repo(gitea.create_repo(source("plain")), "apps"), "namespaces": namespaces}
        ids = [demo.register_cluster(f"cluster-{number}", **binding) for number in range(CLUSTERS)]

        def listing(cluster_id):
            return admin.call("GET", f"/clusters/{cluster_id}/hand-changes")

        def is_listed(replicas):
            return [item["values"][0]["new"] for item in listing(ids[-1])["items"]] == [replicas]

        eventually(lambda: all(listing(one)["watch"]["status"] == "watching" for one in ids), timeout=1200, pause=1)
        figures.record("watch_start_s", time.monotonic() - started, f"{CLUSTERS} clusters of {OBJECTS} objects")
        figures.record("watch_mb", sum(resident_mb(busy.process.pid)) - before_mb, "more than without", at_most=300)
        figures.ratio("plan_beside_watch_vs_alone", beside.plan, alone.plan, 45, rest, at_most=1.2)

        kubectl, seconds = Kubectl(cluster, namespaces[0]), []
        for replicas in range(11, 20):
            kubectl("scale", "deployment/app-0", f"--replicas={replicas}")
            changed = time.monotonic()
            eventually(partial(is_listed, replicas), pause=0.02)
            seconds.append(time.monotonic() - changed)
            time.sleep(1)
        note = f"the longest of {len(seconds)}, each seen by all {CLUSTERS} watches; median {median(seconds):.2f} s"
        figures.record("hand_change_listed_s", max(seconds), note, at_most=2)
