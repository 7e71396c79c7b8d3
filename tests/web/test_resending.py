from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.operations.test_pages import form_path
from tests.support.portal import PASSWORD, fields_in, html, text


@pytest.mark.postgresql
def test_a_form_that_is_sent_twice_at_once_makes_one_plan(shop):
    pages, path = shop.portal.pages("operator"), form_path(shop, "scale")
    typed = fields_in(pages.get(path)) | {"replicas": "5"}

    with ThreadPoolExecutor(3) as clicks:
        cards = set(clicks.map(lambda _: pages.post(path, data=typed).location, range(3)))

    assert cards == {f"/operations/{each['id']}" for each in shop.api.get("/operations").json["items"]}
    assert len(cards) == 1
    assert pages.post(path, data=typed | {"replicas": "6"}).location not in cards
    assert pages.post(path, data=fields_in(pages.get(path)) | {"replicas": "5"}).location not in cards


def test_a_reload_makes_no_second_token_but_a_refused_form_can_be_sent_again(portal):
    pages = portal.pages("support")
    typed = fields_in(pages.get("/account")) | {"name": "script"}
    assert [pages.post("/account", data=typed | {"days": "0"}).status_code for _ in range(2)] == [422, 422]
    assert html(pages.post("/account", data=typed)).select("#new-token")

    again = pages.post("/account", data=typed, follow_redirects=True)

    assert "done only once" in text(again)
    assert (len(html(again).select(".tokens tbody tr")), html(again).select("#new-token")) == (1, [])


def test_an_htmx_button_that_leads_to_a_new_card_counts_once(shop):
    done, pages = shop.run(shop.scale(3)), shop.portal.pages("operator")
    headers = {"HX-Request": "true", "X-Page-Id": "one page"}
    replies = [pages.post(f"/operations/{done['id']}/revert", headers=headers) for _ in range(2)]
    assert len({reply.headers["HX-Redirect"] for reply in replies}) == 1


def test_every_address_that_only_takes_forms_leads_to_a_page(portal):
    pages, routes = portal.pages("admin"), portal.app.url_map.bind("")
    paths = [routes.build(r.endpoint, dict.fromkeys(r.arguments, 1)) for r in portal.app.url_map.iter_rules()]
    led_to = {p: pages.get(p).location for p in paths if not routes.test(p, "GET") and not p.startswith("/api/")}
    assert led_to["/operations/1/changes/1/take-out"] == "/operations/1"
    assert led_to["/clusters/1/drift/adopt"] == "/clusters/1/drift"
    assert all(routes.test(address, "GET") for address in led_to.values())
    assert portal.api("admin").get("/operations/1/approve").status_code == 405


def test_a_second_login_tab_works(portal):
    browser = portal.pages()
    first, second = (fields_in(browser.get("/login")) | {"password": PASSWORD} for _ in range(2))
    browser.post("/login", data=first | {"username": "operator"})

    assert browser.post("/login?next=/audit", data=second | {"username": "operator"}).location == "/audit"
    as_another = browser.post("/login", data=second | {"username": "admin"})
    assert "Enter your password again" in text(as_another)
    assert "operator@" in text(browser.get("/account"))
    assert browser.post("/login", data=fields_in(as_another) | {"password": PASSWORD}).status_code == 303
    assert "admin@" in text(browser.get("/account"))


def test_a_huge_operation_number_marks_its_field(portal):
    page = html(portal.pages("support").get(f"/audit?operation={10**30}"))
    assert page.select_one("input[name=operation][aria-invalid]")
