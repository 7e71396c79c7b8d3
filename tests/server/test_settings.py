import re
from pathlib import Path

import pytest
from pydantic import SecretStr

from app.platform.settings import Settings, settings
from app.server import preflight, variables
from app.server.process import CannotStart
from tests.support.processes import refusal

ROOT = Path(__file__).parents[2]


@pytest.fixture
def start_with(monkeypatch):
    def start(**given):
        for name, value in given.items():
            monkeypatch.setenv(name, value)
        settings.cache_clear()
        return preflight.checked_settings()

    yield start
    settings.cache_clear()


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("YEKE_DATABSE_URL", "hunter22", "Yeke has no setting YEKE_DATABSE_URL; did you mean YEKE_DATABASE_URL?"),
        ("YEKE_PROGRAM_HEML", "hunter22", "did you mean YEKE_PROGRAM_HELM?"),
        ("YEKE_PORT", "8080", "Yeke has no setting YEKE_PORT; unset it"),
        ("YEKE_PUBLIC_URL", "tools.example.com", "must be an address that begins with http"),
        ("YEKE_PUBLIC_URL", "https://example.com:http", "any port a number"),
        ("YEKE_PUBLIC_URL", "https://example.com/?a=hunter22", "only a host, a port and a plain path"),
        ("YEKE_TRUSTED_PROXIES", "10.0.0.1, nginx", "not a valid IPv4 or IPv6 network"),
        ("YEKE_CA_FILE", __file__, "certificates in PEM form"),
        ("YEKE_CA_FILE", "/no/such/file", "does not point to a file"),
        ("YEKE_LOG_FORMAT", "xml", "'json' or 'text'"),
        ("YEKE_WEBHOOK_SECRET", "whsec_hunter22!", "must be base64"),
        ("YEKE_WEBHOOK_URL", "hooks.example.com/hunter22", "must be an address"),
        ("YEKE_WEBHOOK_URL", "https://hooks.example.com/hunter22", "needs YEKE_WEBHOOK_SECRET"),
    ],
)
def test_a_wrong_or_misspelt_setting_is_named_but_its_value_is_not(start_with, name, value, said):
    with pytest.raises(CannotStart) as refused:
        start_with(**{name: value})

    assert name in str(refused.value)
    assert said in str(refused.value)
    assert "hunter22" not in str(refused.value)


def test_a_misspelt_setting_stops_the_start_before_anything_is_made(tmp_path):
    line = refusal("serve", data_dir=tmp_path / "data", wrokers=3)

    assert line == "Error: Yeke has no setting YEKE_WROKERS; did you mean YEKE_WORKERS?"
    assert not (tmp_path / "data").exists()


def test_what_kubernetes_sets_for_a_service_called_yeke_is_no_misspelling(start_with):
    links = {"YEKE_SERVICE_HOST": "10.0.0.1", "YEKE_PORT": "tcp://10.0.0.1:80", "YEKE_REDIS_PORT_6379_TCP_PORT": "6379"}

    assert start_with(**links, YEKE_PUBLIC_URL="https://example.com/yeke/").public_url == "https://example.com/yeke"


def test_the_manual_lists_every_setting_with_its_default():
    rows = dict(re.findall(r"^\| `(YEKE_\w+)` \|(.*?)\|", (ROOT / "docs/settings.md").read_text(), re.MULTILINE))

    assert sorted(rows) == sorted([*variables.OF_SETTINGS, *variables.READ_ELSEWHERE, "YEKE_PROGRAM_NAME"])
    for name, field in Settings.model_fields.items():
        default = field.default.get_secret_value() if isinstance(field.default, SecretStr) else field.default
        if not field.default_factory:
            shown = (
                ""
                if default in (None, "", [])
                else f"`{str(default).lower() if isinstance(default, bool) else default}`"
            )
            assert rows[f"YEKE_{name.upper()}"].strip() == shown, name


def test_the_docs_and_deployments_name_only_settings_that_exist(monkeypatch):
    files = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *filter(Path.is_file, ROOT.glob("deploy/**/*"))]
    named = {name for file in files for name in re.findall(r"\bYEKE_\w*[A-Z]\b", file.read_text())}
    for name in named - {"YEKE_PROGRAM_NAME"}:
        monkeypatch.setenv(name, "")

    assert "YEKE_PUBLIC_URL" in named
    assert variables.complaint() is None
