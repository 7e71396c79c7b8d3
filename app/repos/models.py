from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel
from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.adapters import ssh
from app.adapters.git.address import Address
from app.messages import Message, message
from app.platform.columns import Encrypted, Json, StoredMessage, one_of
from app.platform.db import NO_ID_REUSE, Base, now

BoxDefault = bool | Literal["updates_only"]

COMMITTER_NAME, COMMITTER_EMAIL, PROPOSAL_PREFIX = "Yeke", "yeke@localhost", "yeke/"
TEST_PATIENCE = timedelta(seconds=60)  # a running test that is silent for longer has lost its job


class Provider(StrEnum):
    GITHUB = "github"
    GITLAB = "gitlab"
    GITEA = "gitea"
    BITBUCKET_CLOUD = "bitbucket_cloud"
    BITBUCKET_DATA_CENTER = "bitbucket_data_center"
    AZURE_DEVOPS = "azure_devops"


class ConnectionTest(BaseModel):
    """A finding is None where the test could not tell."""

    status: Literal["untested", "running", "passed", "failed"] = "untested"
    at: datetime | None = None
    reachable: bool | None = None
    key_accepted: bool | None = None
    writable: bool | None = None
    file_count: int | None = None
    pull_requests: bool | None = None  # whether the API credential may open them
    problems: dict[Literal["host", "key", "files", "pull_requests", "test"], Message] = {}


def place_of(remote: str) -> tuple[str, str]:
    """Return what two records of one remote have in common, also where one uses SSH and the other HTTPS."""
    address = Address.parse(remote)
    return address.host, address.path.lower()


class ChartLogin(Base):
    """A login to a registry or chart repository. Several for one address are tried in turn."""

    __tablename__ = "chart_logins"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    repo_id: Mapped[int] = mapped_column(ForeignKey("repos.id", ondelete="CASCADE"), index=True)
    address: Mapped[str]
    parts: Mapped[dict[str, str]] = mapped_column(Encrypted)  # any of "username", "password" and "ca"

    @property
    def has_login(self) -> bool:
        return "username" in self.parts or "password" in self.parts

    @property
    def has_ca(self) -> bool:
        return "ca" in self.parts


class Repo(Base):
    __tablename__ = "repos"
    __table_args__ = NO_ID_REUSE

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    remote: Mapped[str]
    other_addresses: Mapped[list[str]] = mapped_column(default=list, server_default="[]")  # as declarations name it
    branch: Mapped[str]
    default_branch: Mapped[str | None]  # what HEAD means at the remote; "" if no branch, None until it was asked
    scope: Mapped[str] = mapped_column(default=".")  # from the repo's top, without a trailing slash
    reflect_by_default: Mapped[BoxDefault] = mapped_column(Json, default=True)
    allow_network: Mapped[bool] = mapped_column(default=False)
    version: Mapped[int] = mapped_column(default=1)  # rises with each change that makes plans stale
    last_push_refused: Mapped[bool] = mapped_column(default=False)

    proposal_prefix: Mapped[str] = mapped_column(default=PROPOSAL_PREFIX)  # includes its own "/" or "-"
    committer_name: Mapped[str] = mapped_column(default=COMMITTER_NAME)
    committer_email: Mapped[str] = mapped_column(default=COMMITTER_EMAIL)
    sign_commits: Mapped[bool] = mapped_column(default=False)
    signing_private_key: Mapped[str | None] = mapped_column(Encrypted)
    signing_public_key: Mapped[str | None]
    provider: Mapped[Provider | None] = mapped_column(one_of(Provider))  # None: told from the remote's host
    web_url: Mapped[str | None]  # the provider's front page; None: https:// and the remote's host

    api_url: Mapped[str | None]  # None: at the front page
    api_token: Mapped[str | None] = mapped_column(Encrypted)
    github_app_id: Mapped[str | None]
    github_app_key: Mapped[str | None] = mapped_column(Encrypted)
    reviewers: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    labels: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    merge_when_checks_pass: Mapped[bool] = mapped_column(default=False)

    private_key: Mapped[str] = mapped_column(Encrypted)
    public_key: Mapped[str]
    next_private_key: Mapped[str | None] = mapped_column(Encrypted)  # takes over once it passes the test
    next_public_key: Mapped[str | None]
    retired_public_key: Mapped[str | None]  # to be removed at the provider
    host_key: Mapped[str | None]  # the pin, as "type base64"
    host_key_changed: Mapped[bool] = mapped_column(default=False)
    typed_host_key: Mapped[str | None]  # the last one whose fingerprint an admin typed
    key_problem: Mapped[Message | None] = mapped_column(StoredMessage)  # a refusal since the last test or push
    token: Mapped[str | None] = mapped_column(Encrypted)
    token_username: Mapped[str | None]
    ca_certificate: Mapped[str | None]
    chart_logins: Mapped[list[ChartLogin]] = relationship(cascade="all, delete-orphan", order_by=ChartLogin.id)

    test_run: Mapped[int | None]  # names the one job whose findings still count
    test_findings: Mapped[dict[str, Any] | None]

    def ticks_box(self, creates_or_deletes: bool) -> bool:
        """Whether "Reflect to the repo" starts ticked for such a plan."""
        return not creates_or_deletes if self.reflect_by_default == "updates_only" else bool(self.reflect_by_default)

    @property
    def address(self) -> Address:
        return Address.parse(self.remote)

    @property
    def place(self) -> tuple[str, str]:
        return place_of(self.remote)

    @property
    def host_fingerprint(self) -> str | None:
        return ssh.fingerprint(self.host_key) if self.host_key else None

    @property
    def host_key_verified(self) -> bool:
        return self.host_key is not None and self.host_key == self.typed_host_key

    @property
    def is_rotating(self) -> bool:
        """Whether the connection test is of a new key, while the old one serves."""
        return bool(self.next_public_key) and self.address.is_ssh

    @property
    def has_token(self) -> bool:
        return bool(self.token)

    @property
    def has_api_token(self) -> bool:
        return bool(self.api_token)

    @property
    def has_api_credential(self) -> bool:
        """Whether an admin gave one for pull requests, as opposed to the remote's token serving for them."""
        return bool(self.api_token or self.github_app_key)

    @property
    def test(self) -> ConnectionTest:
        test = ConnectionTest.model_validate(self.test_findings or {})
        if test.status == "running" and test.at and now() - test.at > TEST_PATIENCE:
            test.status, test.problems["test"] = "failed", message("test_interrupted")
        if self.host_key_changed and test.status in ("passed", "failed"):  # a plan may have met it since the test
            changed = message("host_key_changed", server=self.address.server)
            return ConnectionTest(status="failed", at=test.at, reachable=False, problems={"host": changed})
        if self.key_problem and test.status in ("passed", "failed") and not self.is_rotating:
            test.status, test.problems["key"] = "failed", self.key_problem
            test.key_accepted = self.key_problem.code == "key_read_only"
            test.writable = False if test.key_accepted else None
        return test

    def forget_test(self) -> None:
        self.test_run = self.test_findings = None


class HostPin(Base):
    """A host key that was pinned for a remote. It outlives the record, so that no server is trusted on sight twice."""

    __tablename__ = "host_pins"

    id: Mapped[int] = mapped_column(primary_key=True)  # of several for one server, the highest counts
    remote: Mapped[str]
    host_key: Mapped[str]
