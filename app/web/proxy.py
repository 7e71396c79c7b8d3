"""Supports a reverse proxy: a sub-path, and forwarded headers from the proxies that the settings trust."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.middleware.proxy_fix import ProxyFix

from app.platform.settings import settings


def set_up(app: Flask) -> None:
    root = urlsplit(settings().public_url).path
    app.config["SESSION_COOKIE_PATH"] = root or "/"
    app.wsgi_app = _behind_proxy(app.wsgi_app, root)  # type: ignore[method-assign,assignment]


def _behind_proxy(inner: WSGIApplication, root: str) -> WSGIApplication:
    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if root:
            _move_below(root, environ)
        if hops := _trusted_hops(environ):
            return ProxyFix(inner, x_for=hops, x_proto=1, x_host=1)(environ, start_response)
        return inner(environ, start_response)

    return serve


def _move_below(root: str, environ: WSGIEnvironment) -> None:
    """Move the sub-path from the request's path to its script name.

    A path without the root is served too: some proxies cut it off, and probes do not know it.
    """
    path = environ["PATH_INFO"]
    environ["SCRIPT_NAME"] = root
    if f"{path}/".startswith(f"{root}/"):
        environ["PATH_INFO"] = path.removeprefix(root) or "/"


def _trusted_hops(environ: WSGIEnvironment) -> int:
    """Count the trusted proxies that the request came through.

    They are counted from the nearest, since the client may have written anything before its own address.
    """
    chain = [environ.get("REMOTE_ADDR", ""), *reversed(environ.get("HTTP_X_FORWARDED_FOR", "").split(","))]
    return next((hops for hops, address in enumerate(chain) if not _is_trusted(address)), len(chain) - 1)


def _is_trusted(text: str) -> bool:
    try:
        address = ip_address(text.strip().removeprefix("::ffff:"))
    except ValueError:
        return False
    return any(address in network for network in settings().trusted_proxies)
