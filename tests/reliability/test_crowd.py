"""Many clients approve at once on several hosts, beside a rival who pushes to the same branch."""

import contextlib
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.demo import eventually
from tests.support.shop import SETTINGS, state


def change(shop, api, name, colour):
    """Plans and approves as a person would, again if someone else changed the object first."""
    asked = {"cluster": shop.cluster, "changes": [shop.update({"data": {"colour": colour}}, "ConfigMap", name)]}
    path = f"/operations/{api.call('POST', '/operations', asked)['id']}"
    while True:
        digest = eventually(lambda: api.call("GET", path)["digest"], timeout=300, pause=0.2)
        reply = api.post(f"{path}/approve", json={"digest": digest})
        if reply.status_code != 409:
            assert reply.status_code == 200, reply.text
            return reply.json()
        api.call("PATCH", path, {})


def rival(repo, until):
    """Spends a third of its time committing, however fast the machine is."""
    pushed, begun = [], time.monotonic()
    while not until.wait(2 * (time.monotonic() - begun)):
        begun = time.monotonic()
        with contextlib.suppress(OSError):  # it loses races too
            pushed.append(repo.commit({"notes/rival.txt": str(len(pushed))}, "A rival's edit"))
    return pushed


def crowd(rig, clients, each, workers):
    """Every fourth client works on the same object. Returns the operations, and the rival's commits."""
    shop, names = rig.shop, ["settings" if number % 4 == 0 else f"own-{number}" for number in range(clients)]
    files = {f"apps/{name}.yaml": SETTINGS.replace("settings", name) for name in names}
    shop.repo.commit(files)
    shop.deploy(*files.values())
    webs = [rig.start("web", watched=False) for _ in range(2)]
    for _ in range(workers):
        rig.start("worker", watched=False)

    def client(number):
        api = webs[number % 2].api(shop.api.token)
        return [change(shop, api, names[number], f"shade-{number}-{turn}") for turn in range(each)]

    finished = threading.Event()
    with ThreadPoolExecutor(clients + 1) as pool:
        rivalry = pool.submit(rival, shop.repo, finished)
        try:
            approved = [operation for theirs in pool.map(client, range(clients)) for operation in theirs]
            return [rig.at_rest(operation, timeout=600) for operation in approved], rivalry
        finally:
            finished.set()


def assert_none_lost_and_order_kept(shop, operations, rivals):
    assert [each["reflection"]["message"] for each in operations if state(each) != ("reflected", None)] == []
    commits = shop.repo.commits()[::-1]
    assert set(rivals) <= {commit.id for commit in commits}
    by_commit = {each["reflection"]["commit"]: each for each in operations}
    ours = [commit.id for commit in commits if "Yeke-Plan" in commit.message]
    assert sorted(ours) == sorted(by_commit)
    assert len(ours) == len(operations)
    last = {}
    for commit in ours:  # each takes the repo from and to the values between which it took the cluster
        (applied,) = by_commit[commit]["changes"]
        assert shop.repo.changed_lines(commit) == re.findall(r"^[-+] .*", applied["diff"], re.M)
        last[applied["name"]] = shop.repo.changed_lines(commit)[1].split()[-1]
    assert last == {name: shop.live("ConfigMap", name)["data"]["colour"] for name in last}


@pytest.mark.only_on("postgresql")
@pytest.mark.long
def test_a_few_clients_lose_nothing(bare_rig):
    operations, rivalry = crowd(bare_rig, clients=5, each=2, workers=2)
    assert_none_lost_and_order_kept(bare_rig.shop, operations, rivalry.result())


@pytest.mark.long
def test_200_approvals_from_20_clients_on_4_workers_lose_nothing(bare_rig, database):
    begun = time.monotonic()
    operations, rivalry = crowd(bare_rig, clients=20, each=10, workers=4)
    seconds, rivals = time.monotonic() - begun, rivalry.result()
    print(f"FIGURE {database}: {len(operations)} approvals and {len(rivals)} rival commits in {seconds:.0f} s")
    assert len(rivals) > 5
    assert_none_lost_and_order_kept(bare_rig.shop, operations, rivals)
