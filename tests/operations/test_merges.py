"""In whatever order proposals are merged, a card says `reflected` only if the tracked branch got all of its change."""

import pytest

from tests.support.shop import SETTINGS, WEB, note_codes, state

MERGED = ("reflected", "merged")


@pytest.fixture
def shop_with_proposals(bound):
    bound.bind(delivery="proposal")
    return bound


def branch(operation):
    return operation["reflection"]["branch"]


@pytest.mark.long
def test_a_card_on_two_proposals_goes_to_both_so_that_no_order_of_merges_brings_an_old_value(shop_with_proposals):
    shop = shop_with_proposals
    first, second = shop.run(shop.scale(5)), shop.run(shop.colour("red"))
    third = shop.run(shop.scale(2), shop.colour("green"))
    for operation in (second, first):
        assert shop.repo.merge(branch(operation))
    shop.sweep()  # only now, since after the first merge Yeke would remove both branches
    assert shop.repo.branches() == ["main"]
    files = [shop.repo.read(path) for path in ("apps/web.yaml", "apps/settings.yaml")]
    assert files == [WEB, SETTINGS.replace("blue", "green")]
    assert [state(shop.get(each)) for each in (first, second, third)] == [("write_failed", "superseded")] * 2 + [MERGED]
    assert shop.api.get("/operations?show=not_in_repo").json["items"] == []


@pytest.mark.long
def test_a_rollback_beside_an_open_proposal_is_worked_out_against_todays_tracked_branch(shop_with_proposals):
    shop = shop_with_proposals
    first, released = shop.run(shop.scale(5)), WEB.replace("web:1.4", "web:9")
    shop.repo.commit({"apps/web.yaml": released})
    shop.deploy(released.replace("replicas: 2", "replicas: 5"))
    image = {"spec": {"template": {"spec": {"containers": [{"name": "web", "image": "shop/web:1.4"}]}}}}
    rollback = shop.run(shop.update(image))
    assert rollback["reflection"]["commit"] not in (None, first["reflection"]["commit"])
    assert shop.repo.merge(branch(rollback))
    assert shop.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 5")


@pytest.mark.long
def test_each_card_names_its_own_commit_even_if_the_field_was_edited_just_after_the_merge(shop_with_proposals):
    shop = shop_with_proposals
    cards = [shop.run(shop.scale(5)), shop.run(shop.update({"spec": {"minReadySeconds": 5}}))]
    assert shop.repo.merge(branch(cards[0]))
    shop.repo.commit({"apps/web.yaml": shop.repo.read("apps/web.yaml").replace("replicas: 5", "replicas: 7")})
    shop.sweep()
    for card in cards:
        merged = shop.get(card)
        assert (state(merged), merged["reflection"]["commit"]) == (MERGED, card["reflection"]["commit"])


@pytest.mark.long
def test_the_warning_about_the_repos_value_lasts_until_the_merge(shop_with_proposals):
    shop = shop_with_proposals
    shop.repo.commit({"apps/settings.yaml": SETTINGS.replace("blue", "grey")})
    shop.patch_by_hand({"data": {"colour": "green"}}, "ConfigMap", "settings")
    proposed = shop.run(shop.colour("red"))
    assert "conflicting_declaration" in note_codes(proposed)
    assert shop.repo.merge(branch(proposed))
    shop.sweep()
    merged = shop.get(proposed)
    assert (state(merged), "conflicting_declaration" in note_codes(merged)) == (MERGED, False)
