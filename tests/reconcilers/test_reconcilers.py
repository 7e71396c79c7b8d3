"""Git stays in charge of what Yeke wrote, under real reconcilers. After each step, cluster, card and drift are true.

Each test drives all its sources at once. Argo CD does not self-heal unless a test says so: the hard case is a
commit that the cluster matches already, since a reconciler then applies nothing and learns nothing.
"""

import pytest
import yaml

from tests.reconcilers.fleet import ARGO_CD, PAIRS, assert_reflected, container
from tests.reconcilers.sources import DEPLOYMENT
from tests.support.clusters import created
from tests.support.demo import eventually
from tests.support.drift import Kubectl
from tests.support.shop import note_codes, state

pytestmark = pytest.mark.only_on("sqlite")

SOME = [("plain", "argocd"), ("kustomize", "argocd-server-side"), ("packed", "argocd")]
SOME += [("helm", "helm3"), ("helm", "helm4"), ("plain", "flux")]
ENV = "spec.template.spec.containers[web].env"

AT_FIRST = {"replicas": 2, "env": {"MODE": "calm", "REGION": "north"}, "probe": False}
DEBUG = container(env=[{"name": "DEBUG", "value": "yes-please"}])
WITH_DEBUG = AT_FIRST | {"env": AT_FIRST["env"] | {"DEBUG": "yes-please"}}
# It adds a list item, adds a map that brings defaults, changes a value, and removes a list item.
CHANGE = container(
    env=[{"name": "DEBUG", "value": "yes-please"}, {"name": "REGION", "$patch": "delete"}],
    livenessProbe={"httpGet": {"path": "/alive", "port": 8080}},
)
CHANGE["spec"]["replicas"] = 5
CHANGED = {"replicas": 5, "env": {"MODE": "calm", "DEBUG": "yes-please"}, "probe": True}


def takes_new_objects(layout, _reconciler):
    return layout in ("plain", "kustomize")


@pytest.mark.parametrize("pairs", [SOME, pytest.param(PAIRS, marks=pytest.mark.long)], ids=["some", "all"])
def test_a_revert_in_git_takes_back_all_of_a_reflected_change(deploy, pairs):
    fleet = deploy(pairs)
    fleet.expect(AT_FIRST)
    assert fleet.drifted() == {}

    done = fleet.update(CHANGE)
    assert_reflected(done)
    fleet.sync()
    fleet.expect(CHANGED)

    fleet.revert_in_git(done)
    fleet.sync()
    fleet.expect(AT_FIRST)
    assert fleet.drifted() == {}
    fleet.let_yeke_follow_up(done)
    assert_reflected(fleet.shop.get(done))  # what git took back does not count as undone


@pytest.mark.long
def test_later_commits_change_what_yeke_wrote_and_the_defaults_that_came_with_it(deploy):
    fleet = deploy(PAIRS)
    assert_reflected(fleet.update(CHANGE))
    fleet.sync()
    assert fleet.drifted() == {}

    fleet.edit_in_git("yes-please", "no-thanks")
    assert fleet.drifted() == fleet.everywhere(f"{ENV}[DEBUG].value")
    fleet.edit_in_git(r"( +)path: /alive\n", r"\g<0>\1scheme: HTTPS\n")
    fleet.sync()

    fleet.expect(CHANGED | {"env": {"MODE": "calm", "DEBUG": "no-thanks"}})
    for source in fleet.sources:
        probe = fleet.live(source)["spec"]["template"]["spec"]["containers"][0]["livenessProbe"]
        assert probe["httpGet"]["scheme"] == "HTTPS", source
    assert fleet.drifted() == {}


@pytest.mark.long
def test_a_revert_that_comes_before_the_reconciler_has_seen_the_commit(deploy):
    fleet = deploy(PAIRS)
    helm3 = [source for source in fleet.sources if source.reconciler == "helm3"]

    fleet.revert_in_git(fleet.update(CHANGE))
    fleet.sync()

    fleet.expect(AT_FIRST, sources=[source for source in fleet.sources if source not in helm3])
    # Helm 3 removes only what one of its releases had, so there the additions stay, and drift says so.
    fleet.expect(WITH_DEBUG | {"probe": True}, sources=helm3)
    probe = "spec.template.spec.containers[web].livenessProbe"
    assert fleet.drifted() == fleet.everywhere(f"{ENV}[DEBUG]", probe, sources=helm3)


def create_api(fleet):
    manifest = yaml.safe_load(DEPLOYMENT.replace("web", "api"))
    manifest["spec"]["template"]["spec"]["containers"][0]["livenessProbe"] = {"tcpSocket": {"port": 8080}}
    objects = [manifest | {"metadata": {"name": "api", "namespace": source.namespace}} for source in fleet.sources]
    done = fleet.shop.run(*({"verb": "create", "object": obj} for obj in objects))
    assert_reflected(done)
    return done


def drop_region_and_probe(fleet, creation):
    files = {path: yaml.safe_load(fleet.repo.read(path)) for path in creation["reflection"]["files"] if "api." in path}
    assert len(files) == len(fleet.sources)
    for manifest in files.values():
        (main,) = manifest["spec"]["template"]["spec"]["containers"]
        del main["livenessProbe"], main["env"][1]
    fleet.repo.commit({path: yaml.safe_dump(manifest) for path, manifest in files.items()})


@pytest.mark.long
def test_git_is_in_charge_of_a_created_object(deploy):
    fleet = deploy([pair for pair in PAIRS if takes_new_objects(*pair)])
    done = create_api(fleet)
    fleet.sync()
    fleet.expect(AT_FIRST | {"probe": True}, "api")
    fleet.let_yeke_follow_up(done)

    drop_region_and_probe(fleet, done)
    fleet.sync()
    fleet.expect(AT_FIRST | {"env": {"MODE": "calm"}}, "api")
    assert fleet.drifted() == {}

    fleet.revert_in_git(done)
    fleet.sync()
    fleet.expect(None, "api", sources=[source for source in fleet.sources if source.reconciler in ARGO_CD])


@pytest.mark.long
def test_argo_cd_takes_a_created_object_over_at_its_first_sync(deploy):
    fleet = deploy([pair for pair in PAIRS if takes_new_objects(*pair) and pair[1] in ARGO_CD])

    drop_region_and_probe(fleet, create_api(fleet))
    fleet.sync()

    fleet.expect(AT_FIRST | {"env": {"MODE": "calm"}}, "api")
    assert fleet.drifted() == {}


@pytest.mark.long
def test_a_deletion_lasts_and_git_can_take_it_back(deploy):
    fleet = deploy([pair for pair in PAIRS if takes_new_objects(*pair)])
    create_api(fleet)
    fleet.sync()

    done = fleet.shop.run(*({"verb": "delete", **fleet.target(source, "api")} for source in fleet.sources))
    assert_reflected(done)
    fleet.sync()
    fleet.expect(None, "api")
    assert fleet.drifted() == {}

    fleet.revert_in_git(done)
    fleet.sync()
    fleet.expect(AT_FIRST | {"probe": True}, "api")
    assert fleet.drifted() == {}


def by_merging_a_proposal(fleet):
    fleet.bind(delivery="proposal")
    proposed = fleet.update(DEBUG)
    assert state(proposed) == ("write_failed", "proposed")
    assert fleet.drifted() == fleet.everywhere(f"{ENV}[DEBUG]")
    fleet.repo.squash(proposed["reflection"]["branch"])
    fleet.shop.sweep()
    return fleet.shop.get(proposed)


def by_a_retry(fleet):
    unreflected = fleet.update(DEBUG, reflect=False)
    assert fleet.drifted() == fleet.everywhere(f"{ENV}[DEBUG]")
    fleet.sync()
    fleet.expect(WITH_DEBUG)  # it is still Yeke's, so no reconciler has removed it
    return fleet.shop.finish(fleet.shop.settled(created(fleet.shop.act(unreflected, "retry"))))


def by_an_adoption(fleet):
    for source in fleet.sources:
        Kubectl(fleet.cluster, source.namespace)("set", "env", "deployment/web", "DEBUG=yes-please")
    return fleet.drift.adopt(*fleet.drift.read()["items"])


def by_an_earlier_version(fleet):
    with pytest.MonkeyPatch.context() as earlier:
        earlier.setattr("app.operations.commit.handover.after_reflection", lambda operation: True)
        done = fleet.update(DEBUG)
    fleet.sync()
    assert fleet.drifted() == {}
    return done


@pytest.mark.long
@pytest.mark.parametrize("reach_the_repo", [by_merging_a_proposal, by_a_retry, by_an_adoption, by_an_earlier_version])
def test_git_is_in_charge_however_a_change_reached_it(deploy, reach_the_repo):
    fleet = deploy(PAIRS)
    done = reach_the_repo(fleet)
    assert state(done)[0] == "reflected"
    fleet.sync()
    fleet.expect(WITH_DEBUG)

    fleet.revert_in_git(done)
    fleet.sync()

    fleet.expect(AT_FIRST)
    assert fleet.drifted() == {}


@pytest.mark.long
def test_a_change_that_self_heal_undoes_comes_back_with_its_commit(deploy):
    pairs = [(layout, reconciler) for layout, reconciler in PAIRS if reconciler in ARGO_CD and layout != "packed"]
    fleet, scale = deploy(pairs, self_heal=True), {"spec": {"replicas": 5}}
    plan = fleet.shop.plan(*({"verb": "update", **fleet.target(source), "patch": scale} for source in fleet.sources))

    created(fleet.shop.approve(plan))
    fleet.expect(AT_FIRST)
    done = fleet.shop.settled(plan)
    assert (state(done), note_codes(done)) == (("reflected", None), ["undone"] * len(pairs))
    assert fleet.drifted() == fleet.everywhere("spec.replicas")

    fleet.sync()
    fleet.expect(AT_FIRST | {"replicas": 5})
    assert fleet.drifted() == {}


@pytest.mark.long
def test_an_addition_that_self_heal_takes_away_after_the_handover_comes_back_with_its_commit(deploy):
    fleet = deploy([("plain", "argocd")], self_heal=True)

    done = fleet.update(DEBUG)
    fleet.expect(AT_FIRST)
    fleet.let_yeke_follow_up(done)
    assert (state(done), note_codes(fleet.shop.get(done))) == (("reflected", None), ["undone"])
    assert fleet.drifted() == fleet.everywhere(f"{ENV}[DEBUG]")

    fleet.sync()
    fleet.expect(WITH_DEBUG)
    assert fleet.drifted() == {}


@pytest.mark.long
def test_a_deleted_object_that_self_heal_put_back_and_nothing_prunes_is_drift(deploy):
    fleet = deploy([("plain", "argocd")], self_heal=True, prune=False)
    (source,) = fleet.sources
    plan = fleet.shop.plan({"verb": "delete", **fleet.target(source)})

    created(fleet.shop.approve(plan))
    eventually(lambda: fleet.live(source))
    done = fleet.shop.settled(plan)

    assert (state(done), note_codes(done)) == (("reflected", None), ["undone"])
    assert fleet.drifted() == fleet.everywhere("undeclared")


@pytest.mark.long
def test_what_self_heal_undoes_of_a_change_by_hand_is_kept_with_the_rest(deploy, shop, watching):
    fleet = deploy([("kustomize", "argocd")], self_heal=True)
    (source,), watch = fleet.sources, watching(shop)

    Kubectl(fleet.cluster, source.namespace).patch("deployment/web", {"spec": DEBUG["spec"] | {"replicas": 5}})

    (item,) = watch.until(lambda items: items and items[0]["undone"])
    assert (set(item["fields"]), item["tool"]) == ({"spec.replicas", f"{ENV}[DEBUG]"}, "kubectl-patch")
    fleet.expect(WITH_DEBUG)  # Argo CD puts back only what the repo declares

    done = shop.finish(watch.keep(item))
    fleet.sync()

    assert state(done) == ("reflected", None)
    fleet.expect(WITH_DEBUG | {"replicas": 5})
    assert (fleet.drifted(), watch.items()) == ({}, [])
