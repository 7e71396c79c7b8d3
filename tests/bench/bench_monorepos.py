"""Plans and cold readings in repos with hundreds of sources. Each benchmark has a portal of its own."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import psutil
import pytest

from app.adapters import folder, programs
from app.demo.argocd import ArgoCD
from app.demo.gitea import Gitea
from app.engine.survey import survey
from tests.bench import by_hand, monorepos
from tests.bench.memory import resident_mb
from tests.bench.monorepos import ENTRY
from tests.bench.sites import Site, rest, seconds
from tests.engine.test_cost import counted
from tests.support.charts import chart, scaled
from tests.support.declarations import REMOTE, application, entered
from tests.support.demo import eventually, served
from tests.support.engine import fresh_tools, obj, run, tools, update


@pytest.fixture
def demo(kube_server, tmp_path):
    yield from served(kube_server, tmp_path, Gitea)


def through_an_entry(demo, files):
    return Site(demo, files, scope=".", entries=[{"path": ENTRY}])


def applications(demo, count):
    return through_an_entry(demo, partial(monorepos.applications, count))


def until_idle(demo):
    """Waits until the portal's processes have all but stopped computing."""

    def used():
        parent = psutil.Process(demo.portal.process.pid)
        return sum(sum(process.cpu_times()[:4]) for process in parent.children())

    def is_idle():
        before = used()
        time.sleep(1)
        return used() - before < 0.1

    eventually(is_idle, timeout=600)


def warmed(demo, *sites):
    for site in sites:
        site.warm_up()
    until_idle(demo)
    return sites


def bench_overlays(figures, demo):
    small, large = warmed(demo, *(Site(demo, partial(monorepos.overlays, count)) for count in (30, 300)))
    figures.ratio("commit_300_vs_30_overlays", large.plan_and_commit, small.plan_and_commit, 9, rest, at_most=1.5)


def bench_applications(figures, demo, short_folder):
    small, large = warmed(demo, applications(demo, 100), applications(demo, 1000))
    figures.ratio("commit_1000_vs_100_applications", large.plan_and_commit, small.plan_and_commit, 9, rest, at_most=1.5)
    figures.record("serve_1000_applications_mb", sum(resident_mb(demo.portal.process.pid)), at_most=600)

    ours, theirs = (by_hand.Git(demo.gitea, large.repo, short_folder, reuse=True) for _ in range(2))
    copy, checkout, cold, warm = ours.clone("--bare"), theirs.clone(), [], []
    for number in range(9):
        (checkout / "apps/app-1/values.yaml").write_text(f"replicas: {number + 2}\n")
        theirs("commit", "-am", "Edit by hand", cwd=checkout)
        theirs("push", cwd=checkout)
        cold.append(seconds(large.plan))
        warm.append(seconds(large.plan) + seconds(lambda: ours("fetch", "origin", "+main:main", cwd=copy)))
    figures.compare("plan_after_push_1000_applications", cold, warm, at_most=1.5)


def bench_restart(figures, demo):
    """A new worker reads ahead from the renders on disk. A plan may come during that, or after it."""
    (site,) = warmed(demo, applications(demo, 100))
    portal, at_once, later, warm = demo.portal, [], [], []
    for turn in range(6):
        starts = portal.log.read_text().count("ready at")
        portal.process.stop(patience=30)
        portal.process.start()
        portal.process.wait_until(lambda starts=starts: portal.log.read_text().count("ready at") > starts)
        site.api = demo.api("operator")
        (later if turn % 2 else at_once).append(seconds(site.plan, partial(until_idle, demo) if turn % 2 else list))
        site.warm_up()
        warm.append(seconds(site.plan))
    figures.compare("plan_at_once_after_restart_vs_warm", at_once, warm[::2], at_most=3)
    figures.compare("plan_after_reading_ahead_vs_warm", later, warm[1::2], at_most=3)


def bench_beside_a_timeout(figures, demo):
    def with_a_loop(namespace, remote):
        loops = chart("", "{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}", at="loops")
        declared = {f"{ENTRY}/loops.yaml": application("loops", "loops", namespace="other", repoURL=remote)}
        return monorepos.applications(10, namespace, remote) | loops | declared

    sound, beside = warmed(demo, applications(demo, 10), through_an_entry(demo, with_a_loop))
    figures.ratio("plan_beside_a_timeout_vs_without", beside.plan, sound.plan, before=rest, at_most=1.2)


def all_by_hand(site, clone):
    """Returns what a person who knows the file does: a clone, a render, the edit, a render and a dry run."""

    def work():
        checkout = clone()
        values = checkout / "apps/web/values.yaml"
        render(checkout, "web")
        values.write_text(values.read_text().replace("replicas: 1", "replicas: 2"))
        render(checkout, "web")
        by_hand.dry_run(site.demo.cluster, site.namespace, 2)

    return work


def render(checkout, name):
    command = [programs.find("helm3"), "template", name, "charts/app", f"--values=apps/{name}/values.yaml"]
    subprocess.run(command, cwd=checkout, check=True, stdout=subprocess.DEVNULL)


def bench_through_an_entry(figures, demo, short_folder):
    (site,) = warmed(demo, applications(demo, 100))
    work = all_by_hand(site, by_hand.Git(demo.gitea, site.repo, short_folder).clone)
    figures.ratio("by_hand_vs_plan_through_an_entry", work, site.plan, before=rest, at_least=2.5)


def bench_over_https(figures, kube_server, tmp_path, short_folder):
    for demo in served(kube_server, tmp_path, partial(Gitea, https=True)):
        site, gitea = applications(demo, 100), demo.gitea
        access = {"token": gitea.token, "token_username": gitea.username, "ca_certificate": gitea.ca_file.read_text()}
        demo.api("admin").call("PATCH", f"/repos/{site.repo_id}", {"remote": site.repo.http_remote, **access})
        git = by_hand.Git(gitea, site.repo, short_folder)
        git.use_https(gitea, site.repo)
        warmed(demo, site)
        work = all_by_hand(site, git.clone)
        figures.ratio("by_hand_vs_plan_over_https", work, site.plan, before=rest, at_least=2.5)


def bench_cold_reading(figures, kube_server, tmp_path, short_folder):
    names = [name for name, _ in monorepos.apps(100, "shop")]
    with Gitea(tmp_path / "gitea") as gitea:
        repo = gitea.create_repo(monorepos.applications(len(names), "shop", REMOTE))
        git = by_hand.Git(gitea, repo, short_folder)
        checkout = git.clone()

        def read(clone=lambda: checkout):
            assert len(survey(folder.read_tree(clone()), entered(), fresh_tools()).of_kind("Deployment")) == len(names)

        def bare_helm():
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(partial(render, checkout), names))

        figures.ratio("cold_reading_vs_bare_helm", read, bare_helm, 5, at_most=1.2)
        kube_server.create_namespace("hard-refresh")
        with ArgoCD(tmp_path / "argocd", kube_server, gitea) as argocd:
            for name in names:
                values = {"valueFiles": [f"/apps/{name}/values.yaml"]}
                argocd.add_application(name, repo, "charts/app", "hard-refresh", helm=values)
            argocd.sync(names, repo, timeout=900)
            head = repo.head()

            def hard_refresh():
                for name in names:
                    argocd.refresh(name, hard=True)
                for name in names:
                    eventually(partial(argocd.is_synced, name, head), pause=0.1)

            figures.ratio(
                "argocd_refresh_vs_cold_reading", hard_refresh, partial(read, git.clone), 3, rest, at_least=1.5
            )


def bench_renders_of_one_change(figures):
    files, (rendered, using) = monorepos.chart_of_applications(100, "shop", REMOTE), counted(tools().helm)
    live = obj(monorepos.DEPLOYMENT.format(name="web"), "shop")
    run(files, update(live, scaled(2)), scope=entered(), using=using)
    rendered.clear()

    assert run(files, update(live, scaled(3)), scope=entered(), using=using).files
    figures.record("sources_rendered_for_one_of_100_apps", len(set(rendered)), f"{len(rendered)} runs", at_most=2)
