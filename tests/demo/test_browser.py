"""The `page` fixture's watch on the console."""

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
