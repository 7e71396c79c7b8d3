"""What every page owes its reader: access for all, light assets, a phone's width, and the reader's own time."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.support.cards import expect_status
from tests.support.tour import Tour

SERIOUS_FAULTS = """async (options) => (await axe.run({resultTypes: ["violations"], ...options})).violations
  .filter((fault) => ["serious", "critical"].includes(fault.impact))
  .map((fault) => `${fault.id}: ${fault.nodes[0].html}`)"""
DAILY = {"login", "home", "clusters", "objects", "card-awaiting", "drift"}
ASSETS = "performance.getEntriesByType('resource').filter((each) => each.initiatorType !== 'xmlhttprequest')"
OVERFLOW = "document.documentElement.scrollWidth > innerWidth"


@pytest.fixture(scope="module")
def tour(demo):
    return Tour(demo)


def faults(page):
    """Light on a laptop, then dark on a phone, where only colours and layout can differ."""
    page.evaluate(AXE_SCRIPT)
    found = page.evaluate(SERIOUS_FAULTS, {})
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 375, "height": 740})
    rules = ["color-contrast", "link-in-text-block", "scrollable-region-focusable"]
    found += page.evaluate(SERIOUS_FAULTS, {"runOnly": rules})
    found += ["wider than a phone"] if page.evaluate(OVERFLOW) else []
    page.emulate_media(color_scheme="light")
    page.set_viewport_size({"width": 1280, "height": 900})
    return found


@pytest.mark.parametrize("daily", [True, pytest.param(False, marks=pytest.mark.long)], ids=["daily", "others"])
@pytest.mark.long
def test_pages_have_no_serious_fault_in_either_scheme(demo, page, tour, daily):
    demo.log_in(page, "admin")
    found = {}
    for name, path in tour.pages.items():
        if (name in DAILY) == daily:
            assert page.goto(demo.url + path).ok, name
            found[name] = faults(page)
    assert found
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.long
def test_delivered_cards_the_object_page_and_the_forms_have_no_serious_fault(demo, page, tour):
    demo.log_in(page, "admin")
    found = {}
    for name, path in tour.rarer_pages.items():
        assert page.goto(demo.url + path).ok, name
        found[name] = faults(page)
    assert {name: each for name, each in found.items() if each} == {}


@pytest.mark.long
def test_the_binding_dialog_has_no_serious_fault(demo, page, tour):
    demo.log_in(page, "admin").goto(f"{demo.url}/clusters")
    page.locator(f"#cluster-{tour.cluster}").get_by_text("Actions").click()
    page.get_by_role("button", name="Edit the binding").click()
    expect(page.get_by_role("dialog")).to_contain_text("Live objects with a counterpart")
    assert faults(page) == []


def test_a_pages_assets_are_its_own_and_stay_under_200_kb(demo, page, tour):
    card = tour.plan(tour.scale(7), reflect=False)
    demo.log_in(page, "operator").goto(f"{demo.url}/operations/{card['id']}")
    addresses = {address.partition("#")[0] for address in page.evaluate(f"{ASSETS}.map((each) => each.name)")}
    assert f"{demo.url}/static/yeke.css" in {address.partition("?")[0] for address in addresses}
    assert [address for address in addresses if not address.startswith(f"{demo.url}/static/")] == []
    assert sum(len(page.request.get(address).body()) for address in addresses) < 200_000


def test_a_card_that_refreshes_keeps_what_is_typed_and_the_focus_and_says_what_changed(demo, page, tour):
    card = tour.plan(tour.scale(8), tour.delete_claim(), reflect=False)
    demo.log_in(page, "operator").goto(f"{demo.url}/operations/{card['id']}")
    name, why = page.get_by_label("to confirm its deletion"), page.get_by_label("why this cannot wait")
    name.fill("uploads")
    polls = []
    page.route("**/operations/*?seen=*", lambda poll: polls.append(poll))
    page.get_by_label("Reflect to the repo").check()
    with page.expect_request("**/operations/*?seen=*"):
        expect_status(page, "planning")
    why.press_sequentially("The disk")
    page.unroute_all()
    expect_status(page, "planned")
    page.keyboard.type(" is full")
    expect(name).to_have_value("uploads")
    expect(why).to_have_value("The disk is full")
    expect(page.locator("#announcer")).to_contain_text("Awaiting approval")

    page.get_by_role("button", name="Discard").press("Enter")
    expect(page.locator("#announcer")).to_contain_text("Discarded")
    expect(page.locator("#card")).to_be_focused()


def test_times_and_words_follow_the_browser(demo, new_page):
    page = new_page(timezone_id="Europe/Istanbul", locale="tr-TR")
    page.context.add_cookies(demo.log_in(new_page(), "support").context.cookies())
    page.goto(f"{demo.url}/audit")
    expect(page.get_by_role("heading", level=1)).to_have_text("Denetim kaydı")
    time = page.locator("time").first
    moment = datetime.fromisoformat(time.get_attribute("datetime")).astimezone(ZoneInfo("Europe/Istanbul"))
    expect(time).to_contain_text(f"{moment:%Y %H:%M:%S}")
