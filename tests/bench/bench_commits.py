"""From approval to the pushed commit. The baselines' commits are made beforehand, and their connection is reused."""

import time
from concurrent.futures import ThreadPoolExecutor

from tests.bench import by_hand
from tests.bench.sites import FOLDER, Site, rest, source


def _commits(git, checkout, count):
    made = []
    for _ in range(count):
        with (checkout / FOLDER / "web.yaml").open("a") as file:
            file.write("# by hand\n")
        git("commit", "-am", "Edit by hand", cwd=checkout)
        made.append(git("rev-parse", "HEAD", cwd=checkout))
    return made


def _by_hand(demo, folder, files):
    git = by_hand.Git(demo.gitea, demo.gitea.create_repo(files), folder, reuse=True)
    return git, git.clone()


def bench_one_approval(figures, demo, short_folder):
    site, (git, checkout) = (
        Site(demo, source("plain"), deployed=("web", "other")),
        _by_hand(demo, short_folder, source("plain")),
    )
    site.warm_up()
    ours, theirs = [], []
    for commit in _commits(git, checkout, 15):
        plan = site.plan()
        rest()
        start = time.perf_counter()
        assert site.settled(site.approve(plan))["reflection"]["commit"]
        ours.append(time.perf_counter() - start)
        rest()
        start = time.perf_counter()
        by_hand.patch(demo.cluster, site.namespace, site.replicas(), "other")
        git("push", "origin", f"{commit}:main", cwd=checkout)
        theirs.append(time.perf_counter() - start)
    figures.compare("approval_to_commit_vs_patch_and_push", ours, theirs, at_most=1.5)


def bench_fifty_approvals(figures, demo, short_folder):
    files = source("plain") | source("plain", "apps/b", "b") | source("plain", "apps/c", "c")
    names = [path.rpartition("/")[2].removesuffix(".yaml") for path in files][:50]
    site, (git, checkout) = Site(demo, files, deployed=names), _by_hand(demo, short_folder, files)
    clients, ours, theirs = [demo.api("operator") for _ in names], [], []
    for _ in range(3):
        plans, before = [site.plan(name) for name in names], len(site.repo.commits())
        start = time.perf_counter()
        with ThreadPoolExecutor(len(names)) as pool:
            applied = list(pool.map(site.approve, plans, clients))
        assert all(site.settled(each, 0.05)["reflection"]["commit"] for each in applied)
        ours.append(time.perf_counter() - start)
        assert len(site.repo.commits()) == before + len(names)
        commits, start = _commits(git, checkout, len(names)), time.perf_counter()
        for commit in commits:
            git("push", "origin", f"{commit}:main", cwd=checkout)
        theirs.append(time.perf_counter() - start)
    figures.compare("fifty_pushes_vs_fifty_approvals", theirs, ours, at_least=3)
