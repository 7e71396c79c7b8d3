"""Checks of the settings and of this host."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from urllib.parse import urlsplit

from app.adapters import programs as outside
from app.doctor import CheckResult
from app.platform.settings import settings as given
from app.server import preflight, trust
from app.server.process import CannotStart

_VERSION_ARGUMENTS = {
    "git": ["--version"],
    "ssh": ["-V"],
    "kustomize": ["version"],
    "helm": ["version", "--short"],
    "helm3": ["version", "--short"],  # Argo CD renders with Helm 3
    "helm4": ["version", "--short"],
    "oras": ["version"],
    "redis-server": ["--version"],
}


def settings() -> Iterator[CheckResult]:
    try:
        preflight.checked_settings()
    except CannotStart as refusal:
        yield CheckResult("problem", str(refusal))
        return
    yield _values()
    yield _data_folder()
    yield from (CheckResult("warning", sentence) for sentence in _doubts())


def _values() -> CheckResult:
    try:
        preflight.check_kubeconfig()
    except CannotStart as refusal:
        return CheckResult("problem", str(refusal))
    return CheckResult("ok", "Every YEKE_ variable is known, and its value can be used.")


def _data_folder() -> CheckResult:
    folder = given().data_dir
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        trust.set_up()  # it writes there, and the later checks need it
    except OSError as error:
        cause = f"Yeke cannot write to the folder {folder} ({error.strerror})"
        return CheckResult("problem", f"{cause}; {preflight.DATA_DIR_CURE}.")
    return CheckResult("ok", f"The data folder {folder} can be written.")


def _doubts() -> Iterator[str]:
    address = urlsplit(given().public_url)
    if address.scheme == "http" and address.hostname not in ("127.0.0.1", "localhost", "::1"):
        yield "Passwords cross the network unencrypted; put a proxy with TLS in front, and correct YEKE_PUBLIC_URL."
    if address.scheme == "https" and not given().trusted_proxies:
        yield (
            "The audit trail will show the proxy's address for every login, and wrong passwords are counted for that "
            "one address; name the proxy in YEKE_TRUSTED_PROXIES."
        )


def programs() -> Iterator[CheckResult]:
    """Check that each outside program can be found. A missing one is installed."""
    needless = {"redis-server"} if os.environ.get("YEKE_REDIS_URL") else set()
    for name in _VERSION_ARGUMENTS:
        if name not in needless:
            yield _program(name)


def _program(name: str) -> CheckResult:
    try:
        path = outside.find(name)
        said = subprocess.check_output([path, *_VERSION_ARGUMENTS[name]], stderr=subprocess.STDOUT, timeout=30)
    except outside.ProgramMissing as missing:
        return CheckResult("problem", str(missing))
    except (OSError, subprocess.SubprocessError) as error:
        return CheckResult("problem", f"{name} does not run ({error}); reinstall it or set {outside.setting(name)}.")
    if name in ("helm3", "helm4") and not re.search(rf"^v{name[-1]}\.".encode(), said, re.MULTILINE):
        return CheckResult("problem", f"{path} is not Helm {name[-1]}; set {outside.setting(name)} to one that is.")
    return CheckResult("ok", f"{path}: {' '.join(said.decode(errors='replace').split())[:60]}")
