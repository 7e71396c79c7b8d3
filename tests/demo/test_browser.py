"""The `page` fixture: its watch on the console, and when it closes."""

import pytest

from app.demo.network import free_port


@pytest.mark.parametrize(
    ("body", "logged"),
    [
        ('<p style="color: red">', "CSP violation: style-src"),
        ('<script src="/broken.js"></script>', "missing is not defined"),
    ],
)
def test_a_faulty_page_is_noticed(page, console_errors, body, logged):
    policy = {"Content-Security-Policy": "default-src 'self'"}
    page.route("**/*", lambda route: route.fulfill(body=body, content_type="text/html", headers=policy))
    page.route("**/broken.js", lambda route: route.fulfill(body="missing()", content_type="text/javascript"))

    page.goto(f"http://127.0.0.1:{free_port()}/")
    for _ in range(200):
        if not any(logged in error for error in console_errors):
            page.wait_for_timeout(50)

    assert any(logged in error for error in console_errors)
    page.close()
    console_errors.clear()


@pytest.fixture
def later_fixture(page):
    yield
    assert page.is_closed(), "an open page would go on polling for whatever this fixture removes"


def test_a_page_is_closed_before_any_fixture_ends(page, later_fixture):
    assert not page.is_closed()
