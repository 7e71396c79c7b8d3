"""From the request to a card that can be approved, through the API."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.bench import by_hand
from tests.bench.memory import resident_mb
from tests.bench.sites import EDITED, FOLDER, POLL, Site, repo_of, rest, seconds, source
from tests.support.portal import html


@pytest.mark.parametrize("layout", ["plain", "kustomize", "helm"])
def bench_warm_plan(figures, demo, short_folder, layout):
    site = Site(demo, source(layout), layout)
    fresh, reused = (by_hand.Git(demo.gitea, site.repo, short_folder, reuse=reuse) for reuse in (False, True))
    checkout = reused.clone() / FOLDER

    def all_by_hand():
        folder, (file, key) = fresh.clone() / FOLDER, EDITED[layout]
        by_hand.render(layout, folder)
        (folder / file).write_text((folder / file).read_text().replace(f"{key}: 1", f"{key}: 2"))
        by_hand.render(layout, folder)
        by_hand.dry_run(demo.cluster, site.namespace, 2)

    def floor():
        with ThreadPoolExecutor(1) as beside:
            rendering = beside.submit(by_hand.render, layout, checkout)
            reused("ls-remote", "--heads", site.repo.remote, "main")
            rendering.result()

    site.warm_up()
    goal = 2 if layout == "plain" else 2.5
    figures.ratio(f"by_hand_vs_plan_{layout}", all_by_hand, site.plan, before=rest, at_least=goal)
    figures.ratio(f"plan_vs_floor_{layout}", site.plan, floor, before=rest, at_most=1.3)
    figures.ratio(f"by_hand_vs_polled_plan_{layout}", all_by_hand, lambda: site.plan(pause=POLL), before=rest)
    if layout == "plain":  # a plan right after another finds the session still starting, as if none stood by
        rounds = [(seconds(floor), seconds(site.plan, after=site.plan)) for _ in range(15)]
        floors, plans = zip(*rounds, strict=True)
        figures.compare("plan_back_to_back_vs_floor_plain", plans, floors)


def bench_box_off(figures, demo):
    site = Site(demo, source("plain"))

    def plan():
        assert site.ask(reflect=False)["digest"]

    figures.ratio(
        "plan_box_off_vs_dry_run", plan, lambda: by_hand.dry_run(demo.cluster, site.namespace, 2), 100, at_most=3
    )


@pytest.mark.parametrize("layout", ["plain", "kustomize"])
def bench_large_repo(figures, demo, layout):
    small, large = (Site(demo, repo_of(layout, count)) for count in (500, 5000))
    small.warm_up()
    large.warm_up()
    figures.ratio(f"plan_5000_vs_500_files_{layout}", large.plan, small.plan, before=rest, at_most=1.5)
    figures.record(f"largest_process_5000_files_{layout}_mb", max(resident_mb(demo.portal.process.pid)), at_most=400)


def bench_after_a_push(figures, demo, short_folder):
    site = Site(demo, repo_of("kustomize", 500))
    git = by_hand.Git(demo.gitea, site.repo, short_folder, reuse=True)
    copy, theirs = git.clone("--bare"), by_hand.Git(demo.gitea, site.repo, short_folder, reuse=True)
    checkout, cold, warm = theirs.clone(), [], []
    site.warm_up()
    for _ in range(15):
        with (checkout / "apps/team-0/app0.yaml").open("a") as file:
            file.write("# by someone else\n")
        theirs("commit", "-am", "Edit by hand", cwd=checkout)
        theirs("push", cwd=checkout)
        cold.append(seconds(site.plan))
        warm.append(seconds(site.plan) + seconds(lambda: git("fetch", "origin", "+main:main", cwd=copy)))
    figures.compare("plan_after_push_vs_plan_and_fetch", cold, warm, at_most=1.5)


def bench_polling_cards(figures, demo):
    """A card that waits for long polls once a second."""
    site = Site(demo, source("plain"))
    site.warm_up()
    pages, card = demo.pages("operator"), f"/operations/{site.plan()['id']}"
    quiet, busy = [], []
    for _ in range(5):
        quiet += [seconds(site.plan) for _ in range(5)]
        with _cards_polling(pages, f"{demo.url}{card}", 100):
            busy += [seconds(site.plan) for _ in range(5)]
    figures.compare("plan_beside_100_cards_vs_alone", busy, quiet, at_most=2)


def bench_slow_remote(figures, demo):
    """Twelve plans wait for a remote that accepts connections and never answers."""
    site, slow = Site(demo, source("plain")), Site(demo, source("plain"))
    site.warm_up()
    with socket.create_server(("127.0.0.1", 0), backlog=128) as silent:
        remote = f"ssh://git@127.0.0.1:{silent.getsockname()[1]}/slow/shop.git"
        demo.api("admin").call("PATCH", f"/repos/{slow.repo_id}", {"remote": remote})
        times = {beside: ([], []) for beside in (False, True)}
        for beside in (False, True) * 3:
            stuck = [slow.ask() for _ in range(12 * beside)]
            for _ in range(4):
                times[beside][0].append(seconds(site.plan))
                off = site.ask(reflect=False)
                times[beside][1].append(seconds(lambda off=off: site.approve(off)))
                by_hand.patch(demo.cluster, site.namespace, 1)
            assert all(slow.settled(each, 0.2)["reflection"]["reason"] == "unreachable" for each in stuck)
    for index, name in enumerate(("plan", "apply")):
        figures.compare(f"{name}_beside_slow_remote_vs_alone", times[True][index], times[False][index], at_most=1.5)


@contextmanager
def _cards_polling(pages, address, count):
    """From a process of their own, so that they do not hold up the one that keeps the time."""
    poll = f"{address}?seen={html(pages.get(address)).select_one('#card')['data-stage']}"
    command = [sys.executable, "-m", "tests.bench.cards", poll, str(count)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as cards:
        print(pages.cookies["yeke"], file=cards.stdin, flush=True)
        cards.stdout.readline()
        yield
        assert float(cards.communicate()[0]) > 0.9 * count, "the cards fell behind"
