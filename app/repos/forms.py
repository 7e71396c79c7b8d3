import base64
import re
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, load_der_private_key
from flask_babel import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field

from app.accounts.forms import Email
from app.adapters.charts.access import is_unencrypted
from app.adapters.git.address import Address, is_branch_name
from app.adapters.ssh import KeyType
from app.messages import Failure
from app.platform.inputs import Input, Line, Name
from app.repos.models import COMMITTER_EMAIL, COMMITTER_NAME, PROPOSAL_PREFIX, BoxDefault, Provider
from app.repos.wording import say


def _remote(text: str) -> str:
    remote = text.removeprefix("git clone ").rstrip("/")  # Bitbucket's button copies the whole command
    try:
        Address.parse(remote)
    except Failure as failure:
        raise ValueError(say(failure.message)) from None
    return remote


def _other_addresses(typed: object) -> object:
    """Return a list for a text, in which white space and commas separate the addresses."""
    return typed.replace(",", " ").split() if isinstance(typed, str) else [] if typed is None else typed


def _other_address(text: str) -> str:
    """Yeke never connects to it, so any protocol will do."""
    if not re.fullmatch(r"(?:[a-z+]+://(?:[\w.-]+@)?[^\s/@]+/|(?:[\w.-]+@)?[\w.-]+:)[^\s/@][^\s@]*", text):
        raise ValueError(_("Give each address as the repo's declarations write it, without a password."))
    return text.rstrip("/")


def _branch(text: str) -> str:
    name = text.removeprefix("refs/heads/").rstrip("/")
    if not is_branch_name(name):
        raise ValueError(
            _("Enter a branch name such as main or env/prod. It cannot start with - or hold spaces or .. ~ ^ : ? * [")
        )
    return name


def _proposal_prefix(text: str) -> str:
    prefix = text if text.endswith(("/", "-", "_")) else f"{text}/"
    if not is_branch_name(f"{prefix}1"):
        raise ValueError(_("Enter the start of a branch name, such as yeke/ or feature/yeke-."))
    return prefix


def _repo_path(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or "\\" in text or {"..", ".git"} & set(path.parts):
        raise ValueError(_("Give a path from the repo's root, such as apps/shop, without “..” or a leading slash."))
    return str(path)


def _box_default(value: object) -> object:
    choices = {"true": True, "false": False, "updates_only": "updates_only"}
    if str(value).lower() not in choices:
        raise ValueError(_("Choose true, false or “updates_only”."))
    return choices[str(value).lower()]


def _web_url(text: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?(/[\w.~%/-]*)?", text):
        raise ValueError(_("Enter the address of the provider's front page, such as https://git.example.com."))
    return text.rstrip("/")


def _api_url(text: str) -> str:
    if is_unencrypted(_web_url(text)):
        raise ValueError(_("Plain http would send the token unencrypted. Use the https address."))
    return _web_url(text)


def _app_id(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9.]{1,40}", text):
        raise ValueError(_("Enter the App ID or the Client ID from the App's settings."))
    return text


def _app_key(text: str) -> str:
    """Return the key as PEM, also if its line breaks were lost, as in a password field."""
    try:
        der = base64.b64decode("".join(re.sub(r"-----[A-Z ]+-----", "", text).split()), validate=True)
        key = load_der_private_key(der, password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, RSAPrivateKey):
        raise ValueError(_("Paste the whole .pem file that GitHub made for the App."))
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()).decode()


def _comma_separated(typed: object) -> object:
    if isinstance(typed, str):
        return list(dict.fromkeys(filter(None, map(str.strip, typed.split(",")))))
    return [] if typed is None else typed


def _reviewers(names: list[str]) -> list[str]:
    if not all(re.fullmatch(r"@?\w[\w.-]*(/\w[\w.-]*)?", name) for name in names):
        raise ValueError(_("Give user names at the provider, or teams as organisation/team, separated by commas."))
    return [name.removeprefix("@") for name in names]


def _certificates(text: str) -> str:
    """Only the certificates are kept, in case their private key was pasted along."""
    try:
        certificates = x509.load_pem_x509_certificates(text.encode()) if text else []
    except (ValueError, x509.InvalidVersion):
        raise ValueError(_("Paste the certificate as PEM text, starting with -----BEGIN CERTIFICATE-----.")) from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in certificates)


def _token(text: str) -> str:
    if not re.fullmatch(r"[!-~]+", text):
        raise ValueError(_("Paste the token alone, without spaces or line breaks inside it."))
    return text


def _fingerprint(text: str) -> str:
    """Also finds it in a line of `ssh-keygen -l`."""
    found = re.search(r"(?:^|\s|(?i:SHA256:))([A-Za-z0-9+/]{43})=?(?:\s|$)", text)
    if not found:
        raise ValueError(_("Enter a SHA256 fingerprint: “SHA256:” and 43 more characters."))
    return f"SHA256:{found[1]}"


def _chart_repository(text: str) -> str:
    if "@" in urlsplit(text).netloc:
        raise ValueError(_("Leave the login out of the address, and give it as username and password."))
    if not re.fullmatch(r"(https?|oci)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[^\s?#\\]*)?", text):
        raise ValueError(_("Give an address that starts with https://, http:// or oci://."))
    return text.rstrip("/")


ChartRepository = Annotated[Line, AfterValidator(_chart_repository)]
Remote = Annotated[Line, AfterValidator(_remote)]
OtherAddresses = Annotated[
    list[Annotated[Line, AfterValidator(_other_address)]], Field(max_length=20), BeforeValidator(_other_addresses)
]
RepoPath = Annotated[Line, AfterValidator(_repo_path)]  # "." is the repo's top
Token = Annotated[str, Field(max_length=4000), AfterValidator(_token)]
AppKey = Annotated[str, Field(max_length=20_000), AfterValidator(_app_key)]
Names = Annotated[list[Name], Field(max_length=20), BeforeValidator(_comma_separated)]
Certificates = Annotated[str, Field(max_length=500_000), AfterValidator(_certificates)]


class RepoChange(Input):
    """What is left out stays as it is."""

    name: Name = ""
    remote: Remote = ""
    other_addresses: OtherAddresses = Field(default_factory=list)
    branch: Annotated[Line, AfterValidator(_branch)] = "main"
    scope: RepoPath = "."
    reflect_by_default: Annotated[BoxDefault, BeforeValidator(_box_default)] = True
    allow_network: bool = False
    proposal_prefix: Annotated[Name, AfterValidator(_proposal_prefix)] = PROPOSAL_PREFIX
    committer_name: Name = COMMITTER_NAME
    committer_email: Email = COMMITTER_EMAIL
    sign_commits: bool = False
    provider: Provider | None = None
    web_url: Annotated[Line, AfterValidator(_web_url)] | None = None
    token: Token | None = Field(default=None, repr=False)
    token_username: Name | None = None
    ca_certificate: Certificates | None = None
    api_url: Annotated[Line, AfterValidator(_api_url)] | None = None
    api_token: Token | None = Field(default=None, repr=False)
    github_app_id: Annotated[str, AfterValidator(_app_id)] | None = None
    github_app_key: AppKey | None = Field(default=None, repr=False)
    reviewers: Annotated[Names, AfterValidator(_reviewers)] = Field(default_factory=list)
    labels: Names = Field(default_factory=list)
    merge_when_checks_pass: bool = False


class NewKey(Input):
    key_type: KeyType | None = None  # None: Ed25519, unless the provider needs RSA


class NewRepo(RepoChange, NewKey):
    name: Name
    remote: Remote


class NewChartLogin(Input):
    address: ChartRepository
    username: Line = Field(default="", repr=False)
    password: str = Field(default="", max_length=10_000, repr=False)
    ca: Certificates = ""


class HostKey(Input):
    fingerprint: Annotated[Line, AfterValidator(_fingerprint)]
