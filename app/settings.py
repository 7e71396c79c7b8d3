"""The server's settings, each read from an environment variable: `data_dir` from YEKE_DATA_DIR."""

import os
from functools import cache
from pathlib import Path

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

_PACKAGE = Path(__file__).parent
# Templates, static files and migrations lie beside the package in a checkout, and inside it in a wheel.
ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "yeke"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="YEKE_", env_ignore_empty=True)

    data_dir: Path = Field(default_factory=_default_data_dir)
    database_url: str = ""  # empty: SQLite in the data folder
    redis_url: str = ""  # empty: `yeke serve` starts a private one
    public_url: str = "http://127.0.0.1:8080"
    workers: int = Field(default=2, ge=1)
    secret_key: SecretStr | None = None  # signs cookies; made at first start unless given
    encryption_key: SecretStr | None = None  # encrypts stored credentials; made at first start unless given
    gitops_licensed: bool = True
    kubeconfig: Path | None = None  # clusters may use its contexts, exec plugins and file paths included
    in_cluster: bool = False  # a cluster may use the service account of Yeke's own pod
    model_url: str = ""  # an OpenAI-compatible endpoint, such as http://127.0.0.1:11434/v1; empty: no model is asked
    model_name: str = ""
    model_key: SecretStr = SecretStr("")
    session_idle_minutes: int = Field(default=60, ge=1)
    session_max_hours: int = Field(default=12, ge=1)


@cache
def settings() -> Settings:
    return Settings()
