"""Checks a binding as it is typed into the dialog or sent to the API."""

import json
import re
from typing import Annotated, Any, Self

from flask_babel import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, field_validator, model_validator

from app import yamltext
from app.bindings.models import Delivery
from app.clusters.fields import Namespace, Namespaces, Words
from app.engine.scope import HelmMajor
from app.kube.reading import read_documents
from app.kube.wording import SLIPS
from app.messages import Failure
from app.platform.inputs import Id, Input, Line, Name
from app.repos.forms import Certificates, ChartRepository, RepoPath

MAX_EXTRA_VALUES = 200_000  # characters
MAX_OTHER_REPOS = 50


def _matching(pattern: str, text: str, sentence: str) -> str:
    if not re.fullmatch(pattern, text):
        raise ValueError(sentence)
    return text


def _release(text: str) -> str:
    pattern = r"[a-z0-9]([-a-z0-9.]{0,51}[a-z0-9])?"
    return _matching(pattern, text, _("A release name has up to 53 lower-case letters, digits, dots and hyphens."))


def _chart_name(text: str) -> str:
    return _matching(r"\w[-\w.]*", text, _("Give the chart's name alone, such as ingress-nginx."))


def _chart_version(text: str) -> str:
    return _matching(r"v?\d+\.\d+\.\d+[-+\w.]*", text, _("Give one exact version, such as 4.11.2, not a range."))


def _mapping(typed: Any) -> Any:
    """Return a mapping, given as such or as YAML. The parser's message is not passed on: it may quote the values."""
    try:
        (values,) = (read_documents(typed.encode()) or [None]) if isinstance(typed, str) else [typed]
        if not isinstance(values, dict | None) or len(json.dumps(values, allow_nan=False)) > MAX_EXTRA_VALUES:
            raise ValueError
        yamltext.dump(values)  # as the dialog will
    except (Failure, yamltext.EditRefused, ValueError, RecursionError) as error:
        if isinstance(error, Failure) and error.message.key in SLIPS:
            raise ValueError(error.message.say(SLIPS, _)) from None
        raise ValueError(_("Write these as a small YAML mapping, such as “replicaCount: 2”.")) from None
    return values or {}


def _literal_path(path: str) -> str:
    if "*" in path:
        raise ValueError(_("Give one path. Patterns with * are not expanded."))
    return path


def _server(text: str) -> str:
    sentence = _("Give the cluster's address as Argo CD has it, such as https://kubernetes.default.svc.")
    return _matching(r"https?://[^\s@]+", text.rstrip("/"), sentence)


def _labels(typed: Any) -> Any:
    """Return a mapping for a text such as "env=prod, region=eu"."""
    if not isinstance(typed, str):
        return typed
    pairs = [re.fullmatch(r"([^=\s]+)\s*=\s*(\S*)", part.strip()) for part in re.split(r"[,\n]", typed) if part.strip()]
    if not all(pairs):
        raise ValueError(_("Write labels as name=value, separated by commas."))
    return {pair[1]: pair[2] for pair in pairs if pair}


def _helm_major(typed: Any) -> Any:
    return {"3": 3, "4": 4}.get(typed, typed) if isinstance(typed, str) else typed


Path = Annotated[RepoPath, AfterValidator(_literal_path)]
Release = Annotated[Name, AfterValidator(_release)]


class Values(Input):
    path: Path
    inner: Line = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, typed: Any) -> Any:
        """As "FILE" or "FILE#spec.values"."""
        return dict(zip(["path", "inner"], typed.rsplit("#", 1), strict=False)) if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _names_a_file(self) -> Self:
        if self.path == ".":
            raise ValueError(_("Name a values file, from the repo's root."))
        return self


class ChartInput(Input):
    """`username`, `password` and `ca` go to the repo's chart logins. Left out they stay, and "" clears them."""

    repository: ChartRepository
    name: Annotated[Name, AfterValidator(_chart_name)]
    version: Annotated[Name, AfterValidator(_chart_version)]
    username: Line | None = Field(default=None, exclude=True)
    password: Annotated[str, StringConstraints(max_length=10_000)] | None = Field(
        default=None, exclude=True, repr=False
    )
    ca: Certificates | None = Field(default=None, exclude=True)

    def credential(self) -> dict[str, str]:
        given = {"username": self.username, "password": self.password, "ca": self.ca}
        return {part: value for part, value in given.items() if value is not None}


class SourceInput(Input):
    path: Path
    exclude: bool = False
    namespace: Namespace | None = None
    load_anywhere: bool = False
    release: Release | None = None
    values: list[Values] = Field(default_factory=list, max_length=50)
    extra_values: Annotated[dict[str, Any], BeforeValidator(_mapping)] = Field(default_factory=dict, repr=False)
    chart: ChartInput | None = None
    repo: Id | None = None  # as for an entry


class EntryInput(Input):
    """A folder that the reconciler was pointed at."""

    path: Path
    values: list[Path] = Field(default_factory=list, max_length=50)
    release: Release | None = None
    destination: Name | None = None
    server: Annotated[Line, AfterValidator(_server)] | None = None
    labels: Annotated[dict[Line, Line], Field(max_length=100), BeforeValidator(_labels)] | None = None
    repo: Id | None = None  # that its paths lie in; the binding's first, if left out

    @field_validator("values", mode="before")
    @classmethod
    def _as_list(cls, typed: Any) -> Any:
        return [typed] if isinstance(typed, str) else [] if typed is None else typed


class OtherRepoInput(Input):
    repo: Id
    path: Path | None = None
    delivery: Delivery | None = None


class NewBinding(Input):
    repo: Id
    path: Path | None = None
    namespaces: Namespaces | None = None
    kinds: Words | None = None
    delivery: Delivery | None = None
    entries: list[EntryInput] | None = Field(default=None, max_length=100)
    helm: Annotated[HelmMajor, BeforeValidator(_helm_major)] | None = None
    sources: list[SourceInput] | None = Field(default=None, max_length=1000)
    other_repos: list[OtherRepoInput] | None = Field(default=None, max_length=MAX_OTHER_REPOS)


class CopyOfBinding(Input):
    cluster: Id  # whose binding is copied
    entries: list[EntryInput] = Field(max_length=100)


class ChosenRepo(Input):
    network_for: Id
