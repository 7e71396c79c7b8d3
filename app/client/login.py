"""Logging in through the browser, and the saved token."""

import json
import os
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import click

from app.client import handshake
from app.client.api import Json, PortalApi, portal_address
from app.client.errors import BadInput, NoAnswer, NotLoggedIn, Stopped
from app.client.terminal import say

WAIT_SECONDS = 600


def current() -> PortalApi:
    """Return the portal that the environment or the saved login names. A saved token goes only to its own portal."""
    saved = _saved()
    url, token = os.environ.get("YEKE_URL"), os.environ.get("YEKE_TOKEN", "").strip()
    url = portal_address(url) if url else saved.url if saved else None
    if not url:
        raise NotLoggedIn("No portal is known. Run: kubectl yeke login URL, or set YEKE_URL and YEKE_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        raise BadInput("YEKE_TOKEN holds characters that no token has. Copy it again.")
    if token:
        return PortalApi(url, token)
    if saved is None or saved.url != url:
        raise NotLoggedIn(f"You are not logged in to {url}. Run: kubectl yeke login {url}, or set YEKE_TOKEN.")
    return saved


@click.command()
@click.argument("url", required=False, envvar="YEKE_URL")
@click.option("--no-browser", is_flag=True, help="Only print the address, to open it on another machine.")
def login(url: str | None, no_browser: bool) -> None:
    """Log in to the portal at URL through the browser."""
    import socket

    earlier = _saved()
    if not (url := url or (earlier.url if earlier else None)):
        raise BadInput("Give the portal's address: kubectl yeke login https://yeke.example.com")
    api = PortalApi(portal_address(url), f"yeke_{secrets.token_urlsafe()}")
    with suppress(NotLoggedIn):
        api.get("/me")  # a wrong address is told now, and not after the wait
    hashed = handshake.token_hash(api.token)
    page = f"{api.url}/account/terminal?{urlencode({'key': hashed, 'host': socket.gethostname()})}"
    say(f"Open this address, and type the code {handshake.code_for(hashed)} there:\n\n  {page}\n")
    if not no_browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)):
        import webbrowser  # without a display it would start a text browser in this terminal

        webbrowser.open(page)
    user = _wait_for_the_browser(api)
    _save(api)
    if earlier:
        with suppress(Stopped):
            PortalApi(earlier.url, earlier.token, timeout=5).send("DELETE", "/me/token")
    say(f"Logged in to {api.url} as {user['username']} ({user['role']}).", fg="green")
    if os.environ.get("YEKE_TOKEN"):
        say("YEKE_TOKEN is set, and is used instead of this login until you unset it.", fg="yellow")


@click.command()
def logout() -> None:
    """Revoke the saved token, and forget it."""
    if saved := _saved():
        with suppress(NotLoggedIn):
            saved.send("DELETE", "/me/token")
        _file().unlink()
    say(f"Logged out of {saved.url}." if saved else "No login is saved.")


def _wait_for_the_browser(api: PortalApi) -> Json:
    """Return the user, once the portal accepts the token."""
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        time.sleep(1)
        with suppress(NotLoggedIn, NoAnswer):
            return api.get("/me")
    raise Stopped("Nobody confirmed the login within ten minutes. Run the command again.")


def _file() -> Path:
    return Path(click.get_app_dir("yeke"), "login.json")


def _saved() -> PortalApi | None:
    try:
        saved = json.loads(_file().read_bytes())
        return PortalApi(str(saved["url"]), str(saved["token"]))
    except (OSError, ValueError, LookupError, TypeError):  # a new login replaces a damaged file
        return None


def _save(api: PortalApi) -> None:
    """Write the login to a file that only this user can read."""
    import tempfile

    try:
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=_file().parent, delete=False) as draft:
            json.dump({"url": api.url, "token": api.token}, draft)
        Path(draft.name).replace(_file())
    except OSError as error:
        api.send("DELETE", "/me/token")
        raise Stopped(f"The login could not be saved in {_file()}: {error.strerror}. Fix that and try again.") from None
