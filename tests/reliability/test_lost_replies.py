"""A write or a push lands, and its reply does not come back."""

from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from app.adapters.git import GitError, Mirror
from app.platform import db
from tests.reliability.proxy import Proxy
from tests.support.clusters import created
from tests.support.shop import state


@pytest.fixture
def git_proxy(bound, gitea):
    with Proxy(gitea.ssh_port) as proxy:
        remote = bound.repo.remote.replace(f":{gitea.ssh_port}/", f":{proxy.port}/")
        created(bound.admin.patch(f"/repos/{bound.repo_id}", json={"remote": remote}))
        yield proxy


@pytest.fixture
def cluster_proxy(bound, kube_server):
    with Proxy(urlsplit(kube_server.url).port) as proxy:
        kubeconfig = kube_server.kubeconfig.replace(kube_server.url, f"https://127.0.0.1:{proxy.port}")
        created(bound.admin.patch(f"/clusters/{bound.cluster}", json={"kubeconfig": kubeconfig}))
        yield proxy


def later(shop, operation, **columns):
    shop.make_due(operation, **columns)
    shop.sweep()
    return shop.get(operation)


def out_of_retries(shop, operation):
    for _ in range(3):
        assert operation["status"] == "reflecting"
        operation = later(shop, operation)
    assert state(operation) == ("write_failed", "unreachable")
    assert "could not confirm" in operation["reflection"]["message"]
    return operation


def pushed_unanswered(shop, proxy, **options):
    plan, head = shop.plan(shop.scale(3)), shop.repo.head()
    proxy.lose_reply(lambda: shop.repo.head() != head, **options)
    waiting = shop.finish(plan)
    assert proxy.lost == 1
    return waiting


@pytest.mark.long
def test_a_push_whose_reply_is_lost_is_found_and_not_repeated(bound, git_proxy):
    waiting = pushed_unanswered(bound, git_proxy)
    assert "Yeke tries again" in bound.portal.pages("support").get(f"/operations/{waiting['id']}").text
    done = later(bound, waiting)
    assert (state(done), done["reflection"]["commit"]) == (("reflected", None), bound.repo.head())
    assert len(bound.repo.commits()) == 2


@pytest.mark.postgresql
@pytest.mark.long
def test_a_push_given_up_as_unconfirmed_is_confirmed_when_the_remote_returns(bound, git_proxy):
    given_up = out_of_retries(bound, pushed_unanswered(bound, git_proxy, stays_down=True))
    assert state(later(bound, given_up)) == ("write_failed", "unreachable")
    git_proxy.is_down = False
    done = later(bound, given_up)
    assert (state(done), done["reflection"]["commit"]) == (("reflected", None), bound.repo.head())
    assert len(bound.repo.commits()) == 2
    assert bound.admin.get("/operations?show=not_in_repo").json["items"] == []


@pytest.mark.long
def test_a_push_that_never_arrived_is_said_to_have_failed_once_it_no_longer_can(bound, monkeypatch):
    def push(*_):
        raise GitError("unreachable.timeout", server="gitea")

    monkeypatch.setattr(Mirror, "push", push)
    given_up = out_of_retries(bound, bound.run(bound.scale(3)))
    assert "could not confirm" in later(bound, given_up)["reflection"]["message"]
    failed = later(bound, given_up, finished_at=db.now() - timedelta(minutes=3))
    assert state(failed) == ("write_failed", "unreachable")
    assert "could not confirm" not in failed["reflection"]["message"]


def test_a_write_whose_reply_is_lost_is_found_by_reading(bound, cluster_proxy):
    plan = bound.plan(bound.scale(3))
    cluster_proxy.lose_reply(lambda: bound.replicas() == 3)
    assert state(bound.finish(plan)) == ("reflected", None)
    assert cluster_proxy.lost == 1


@pytest.mark.parametrize(("by_hand", "result"), [(None, "applied"), (2, "not_applied"), (9, "unknown")])
@pytest.mark.long
def test_a_write_of_unknown_fate_is_settled_when_the_cluster_returns(bound, cluster_proxy, by_hand, result):
    plan = bound.plan(bound.scale(3))
    cluster_proxy.lose_reply(lambda: bound.replicas() == 3, stays_down=True)
    failed = bound.finish(plan)
    assert (failed["status"], later(bound, failed)["changes"][0]["result"]) == ("apply_failed", "unknown")
    if by_hand:
        bound.patch_by_hand({"spec": {"replicas": by_hand}})
    cluster_proxy.is_down = False
    settled = later(bound, failed, finished_at=db.now() - timedelta(minutes=3))
    assert (settled["changes"][0]["result"], bound.replicas()) == (result, by_hand or 3)
    assert (state(settled)[0] == "reflected", len(bound.repo.commits())) == (not by_hand, 1 if by_hand else 2)
