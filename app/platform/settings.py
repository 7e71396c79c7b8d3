"""The server's settings, each read from an environment variable: `data_dir` from YEKE_DATA_DIR."""

import base64
import json
import os
import re
import ssl
from functools import cache
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, FilePath, IPvAnyNetwork, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

_PACKAGE = Path(__file__).parents[1]
# Templates, static files and migrations lie beside the package in a checkout, and inside it in a wheel.
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "yeke"


def is_web_address(text: str) -> bool:
    try:
        return bool(
            re.fullmatch(r"https?://[^\s/?#]+\S*", text) and urlsplit(text).hostname and urlsplit(text).port != 0
        )
    except ValueError:
        return False


def signing_key(secret: str) -> bytes:
    """Return the key that a webhook's secret stands for: the base64 after `whsec_`, or else its own bytes."""
    if not secret.startswith("whsec_"):
        return secret.encode()
    encoded = secret.removeprefix("whsec_").rstrip("=")
    if not re.fullmatch(r"[A-Za-z0-9+/]+", encoded) or len(encoded) % 4 == 1:
        raise ValueError("what follows whsec_ must be base64")
    return base64.b64decode(encoded + "==")


def group_names(text: str) -> set[str]:
    """Return the groups of a setting: names separated by commas, or a JSON list for names that hold one."""
    if not re.match(r'\s*\[\s*["\]]', text):  # "[Team] Ops" is a name
        return {name.strip() for name in text.split(",")} - {""}
    try:
        names = json.loads(text)
    except ValueError:
        names = [None]
    if not all(isinstance(name, str) for name in names):
        raise ValueError('a list must be JSON, as in ["CN=ops,DC=example", "on-call"]')
    return set(names) - {""}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="YEKE_", env_ignore_empty=True, hide_input_in_errors=True)

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: str = ""  # empty: SQLite in the data folder
    redis_url: str = ""  # empty: `yeke serve` starts a private one
    public_url: str = "http://127.0.0.1:8080"
    workers: int = Field(default=1, ge=1)
    secret_key: SecretStr | None = None  # signs cookies; made at first start and kept in the database unless given
    encryption_key: SecretStr | None = None  # encrypts stored credentials; made at first start unless given
    gitops_licensed: bool = True
    kubeconfig: Path | None = None  # clusters may use its contexts, exec plugins and file paths included
    in_cluster: bool = False  # a cluster may use the service account of Yeke's own pod
    model_url: str = ""  # an OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1; empty: no model is asked
    model_name: str = ""
    model_key: SecretStr = SecretStr("")
    warm_interval_seconds: int = Field(default=60, ge=0)  # between fetches of each bound repo ahead of need; 0: never
    watch: bool = True  # workers watch the bound clusters for changes made by hand
    drift_interval_minutes: int = Field(default=15, ge=0)  # between scheduled reads of a cluster; 0: only on demand
    session_idle_minutes: int = Field(default=60, ge=1)
    session_max_hours: int = Field(default=12, ge=1)
    trusted_proxies: Annotated[list[IPvAnyNetwork], NoDecode] = []  # whose X-Forwarded-… headers count
    ca_file: FilePath | None = None  # private authorities, trusted besides the usual ones
    log_format: Literal["json", "text"] = "json"
    metrics_token: SecretStr | None = None  # without one, /metrics is off
    webhook_format: Literal["json", "slack", "teams"] = "json"
    webhook_secret: SecretStr | None = None
    webhook_url: SecretStr | None = None  # Slack's is itself the credential
    oidc_name: str = "SSO"  # on the login page's button
    oidc_client_id: str = ""
    oidc_client_secret: SecretStr = SecretStr("")  # empty: a public client
    oidc_scopes: str = Field(default="openid profile email groups", pattern=r"\bopenid\b")
    oidc_username_claim: str = "preferred_username"
    oidc_groups_claim: str = "groups"
    oidc_admin_groups: str = ""  # `group_names` reads these three
    oidc_operator_groups: str = ""
    oidc_support_groups: str = ""
    oidc_token_days: int = Field(default=7, ge=1, le=366)  # how long after a user's last sign-on their tokens work
    oidc_issuer: str = Field(default="", pattern=r"^$|^https?://\S+$")  # empty: local accounts only

    @field_validator("public_url", "model_url", "webhook_url")
    @classmethod
    def _web_address(cls, given: str | SecretStr | None) -> str | SecretStr | None:
        text = given.get_secret_value() if isinstance(given, SecretStr) else given
        if text and not is_web_address(text):
            raise ValueError("it must be an address that begins with http:// or https://, and any port a number")
        return given

    @field_validator("public_url")
    @classmethod
    def _root_of_links(cls, url: str) -> str:
        if not re.fullmatch(r"https?://[^/?#@]+(/[\w~-][\w.~-]*)*/?", url, re.ASCII):
            raise ValueError("it may hold only a host, a port and a plain path, as in https://example.com/yeke")
        return url.removesuffix("/")

    @field_validator("trusted_proxies", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        return given.replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("ca_file")
    @classmethod
    def _certificates(cls, file: Path | None) -> Path | None:
        try:
            if file:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError:
            raise ValueError("it must be a readable file of certificates in PEM form") from None
        return file

    @field_validator("webhook_secret")
    @classmethod
    def _usable_for_signing(cls, secret: SecretStr | None) -> SecretStr | None:
        signing_key(secret.get_secret_value() if secret else "")
        return secret

    @field_validator("webhook_url")
    @classmethod
    def _signed(cls, url: SecretStr | None, others: ValidationInfo) -> SecretStr | None:
        if url and others.data.get("webhook_format") == "json" and not others.data.get("webhook_secret"):
            raise ValueError("it needs YEKE_WEBHOOK_SECRET to sign with, or YEKE_WEBHOOK_FORMAT=slack or teams")
        return url

    @field_validator("oidc_admin_groups", "oidc_operator_groups", "oidc_support_groups")
    @classmethod
    def _groups(cls, text: str) -> str:
        return text if group_names(text) else ""

    @field_validator("oidc_issuer")
    @classmethod
    def _sign_on_is_complete(cls, issuer: str, earlier: ValidationInfo) -> str:
        if issuer and not earlier.data.get("oidc_client_id"):
            raise ValueError("it needs YEKE_OIDC_CLIENT_ID too")
        if issuer and not any(earlier.data.get(f"oidc_{role}_groups") for role in ("admin", "operator", "support")):
            raise ValueError("nobody could sign on without YEKE_OIDC_ADMIN_GROUPS or another role's groups")
        return issuer


@cache
def settings() -> Settings:
    return Settings()
