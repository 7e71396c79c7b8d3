import pytest

POLICY = {"default-src 'self'", "base-uri 'none'", "frame-ancestors 'none'", "object-src 'none'"}


@pytest.mark.parametrize(
    ("role", "path", "status"),
    [(None, "/login", 200), ("admin", "/", 200), ("admin", "/no-such-page", 404), (None, "/api/v1/clusters", 401)],
)
def test_replies_forbid_foreign_content_inline_script_and_framing(portal, role, path, status):
    reply = portal.pages(role).get(path)

    assert reply.status_code == status
    assert set(reply.headers["Content-Security-Policy"].split("; ")) == POLICY
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
