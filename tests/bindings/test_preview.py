from datetime import timedelta

import pytest
import yaml

from app.bindings import previews
from app.bindings.models import Preview
from app.platform import leases, queue
from app.platform.db import now, session
from tests.support.clusters import add_repo, config_map, created, stored
from tests.support.portal import html, text

FILES = {
    "apps/shop/maps.yaml": yaml.safe_dump_all(map(config_map, ["web", "cart", "not-deployed"])),
    "apps/shop/broken.yaml": "a: [",
    "more/chart/Chart.yaml": "apiVersion: v2\nname: maps\nversion: 1.0.0\n",
    "more/chart/templates/map.yaml": yaml.safe_dump(config_map("{{ .Release.Name }}")),
    "more/root/kustomization.yaml": "resources: [missing.yaml]\n",
}


@pytest.fixture(scope="module")
def remote(gitea):
    return gitea.create_repo(FILES)


@pytest.fixture
def repo(portal, remote):
    return add_repo(portal, remote)


@pytest.fixture
def live(kube_server, namespace):
    """Two objects that are declared, one that is not, and one that has an owner."""
    web, *_ = kube_server.apply(map(config_map, ["web", "cart", "by-hand"]), namespace)
    owner = {"apiVersion": "v1", "kind": "ConfigMap", "name": "web", "uid": web["metadata"]["uid"], "controller": True}
    kube_server.apply([config_map("owned", ownerReferences=[owner]), config_map("kube-root-ca.crt")], namespace)
    return namespace


@pytest.fixture
def preview(portal, admin, cluster, repo):
    def preview(**fields):
        path = f"/clusters/{cluster}/binding/previews"
        started = created(admin.post(path, json={"repo": repo, **fields}))
        assert admin.get(f"{path}/{started['id']}").json["status"] == "running"
        portal.work()
        return admin.get(f"{path}/{started['id']}").json["findings"]

    return preview


def test_it_counts_live_objects_with_a_counterpart_and_saves_nothing(preview, live, cluster):
    found = preview(namespaces=[live])
    assert found["namespaces"] == {live: {"live": 3, "matched": 2, "examples": ["ConfigMap by-hand"]}}
    assert [(s["path"], s["layout"], s["declared"], s["matched"]) for s in found["sources"]] == [
        ("apps/shop", "plain", 3, 2)
    ]
    assert "apps/shop/broken.yaml" in found["notes"][0]["message"]
    assert stored(cluster).binding is None
    assert session.query(Preview).one().draft is None


def test_a_wrong_default_namespace_is_caught_and_a_setting_mends_it(preview, live):
    found = preview(namespaces=[live, "other"])
    assert (found["matched"], found["sources"][0]["namesakes_in"]) == (0, [live])
    assert preview(namespaces=[live, "other"], sources=[{"path": "apps/shop", "namespace": live}])["matched"] == 2


def test_a_wrong_path_and_settings_without_a_source_are_caught(preview, live):
    found = preview(path="apps/shpo", namespaces=[live], sources=[{"path": "apps/shop", "namespace": live}])
    assert (found["sources"], found["unused_settings"], found["matched"], found["live"]) == ([], ["apps/shop"], 0, 3)


def test_each_release_is_a_source_and_one_that_fails_is_named(preview, live, admin, repo):
    admin.patch(f"/repos/{repo}", json={"scope": "more"})
    releases = [{"path": "more/chart", "release": name} for name in ("web", "absent")]
    sources = preview(namespaces=[live], sources=releases)["sources"]
    assert [(s["layout"], s["release"], s["matched"]) for s in sources[:2]] == [
        ("helm", "web", 1),
        ("helm", "absent", 0),
    ]
    assert "missing.yaml" in sources[2]["failure"]["message"]


def test_only_the_bindings_kinds_count(preview, live):
    assert preview(namespaces=[live], kinds=["Service"])["live"] == 0


def test_kinds_that_may_not_be_listed_are_named(preview, live, admin, cluster, kube_server):
    rules = [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["list"]}]
    admin.patch(f"/clusters/{cluster}", json={"kubeconfig": kube_server.limited_kubeconfig(rules, live)})
    assert "Deployment" in preview(namespaces=[live])["unlisted_kinds"]


def test_a_cluster_that_is_down_is_not_zero_matches(preview, admin, cluster, dead_kubeconfig):
    admin.patch(f"/clusters/{cluster}", json={"kubeconfig": dead_kubeconfig})
    found = preview()
    assert (found["cluster_problem"]["code"], found["live"], found["matched"]) == ("cluster_unreachable", None, None)
    assert [source["path"] for source in found["sources"]] == ["apps/shop"]


def test_a_repo_that_cannot_be_read_says_why(preview, admin, repo):
    admin.patch(f"/repos/{repo}", json={"branch": "missing"})
    found = preview()
    assert "missing" in found["problem"]["message"]
    assert found["matched"] is None


def test_the_dialog_polls_until_the_job_is_done(portal, cluster, repo, live):
    pages, path = portal.pages("admin"), f"/clusters/{cluster}/binding/previews"
    typed = {"repo": repo, "namespaces_mode": "only", "namespaces": live}
    replaced, poll = (html(pages.post(path, data=typed)).select_one("[hx-get]")["hx-get"] for _ in range(2))
    portal.work()
    assert "counterpart in the repo: 2 of 3" in text(pages.get(poll))
    assert not html(pages.get(poll)).select("[hx-trigger]")
    assert "replaced" in text(pages.get(replaced))
    assert "New source, path: This is required" in text(pages.post(path, data={**typed, "sources.4.path": ""}))
    assert "Nope" in text(pages.post(path, data={**typed, "kinds_mode": "only", "kinds": "Nope"}))


def test_polling_rings_again_for_a_lost_job_but_not_for_one_at_work(portal, admin, cluster):
    path = f"/clusters/{cluster}/binding/previews"
    started = created(admin.post(path, json={"repo": add_repo(portal)}))["id"]
    queue.redis().flushdb()
    session.query(Preview).one().started_at = now() - 2 * previews.GRACE
    session.commit()
    with leases.held(f"preview:{started}"):
        admin.get(f"{path}/{started}")
    assert not any(each.count for each in queue.queues())
    assert admin.get(f"{path}/{started}").json["status"] == "running"
    portal.work()
    assert admin.get(f"{path}/{started}").json["findings"]["problem"]["code"] == "unreachable"


def test_a_preview_that_no_worker_takes_ends_the_wait_and_is_forgotten(admin, cluster, repo):
    path = f"/clusters/{cluster}/binding/previews"
    started = created(admin.post(path, json={"repo": repo}))
    session.query(Preview).one().started_at = now() - timedelta(days=1)
    session.commit()
    assert admin.get(f"{path}/{started['id']}").json["findings"]["problem"]["code"] == "preview_interrupted"
    previews.forget_old()
    assert session.query(Preview).count() == 0
