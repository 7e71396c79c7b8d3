"""Checks a binding as it is typed into the dialog or sent to the API."""

import json
import re
from typing import Annotated, Any, Self

from flask_babel import gettext as _
from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, model_validator

from app import yamltext
from app.bindings.models import Delivery
from app.clusters.fields import Namespace, Namespaces, Words
from app.platform.inputs import Id, Input, Line, Name
from app.repos.forms import Certificates, ChartRepository, RepoPath

MAX_EXTRA_VALUES = 200_000  # characters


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
    """From YAML text or as it is. The parser's own message is not passed on, since it may quote the values."""
    try:
        (values,) = (yamltext.load_all(typed) or [None]) if isinstance(typed, str) else [typed]
        if not isinstance(values, dict | None) or len(json.dumps(values, allow_nan=False)) > MAX_EXTRA_VALUES:
            raise ValueError
        yamltext.dump(values)  # as the dialog will
    except (yamltext.Unreadable, yamltext.Refused, ValueError, RecursionError):
        raise ValueError(_("Write these as a small YAML mapping, such as “replicaCount: 2”.")) from None
    return values or {}


class Values(Input):
    path: RepoPath
    inner: Line = ""

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, typed: Any) -> Any:
        """As "FILE" or "FILE#spec.values"."""
        return dict(zip(["path", "inner"], typed.rsplit("#", 1), strict=False)) if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _names_a_file(self) -> Self:
        if self.path == ".":
            raise ValueError(_("Name a values file, from the repo's top."))
        return self


class Chart(Input):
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


class Source(Input):
    path: RepoPath
    exclude: bool = False
    namespace: Namespace | None = None
    load_anywhere: bool = False
    release: Annotated[Name, AfterValidator(_release)] | None = None
    values: list[Values] = Field(default_factory=list, max_length=50)
    extra_values: Annotated[dict[str, Any], BeforeValidator(_mapping)] = Field(default_factory=dict, repr=False)
    chart: Chart | None = None


class NewBinding(Input):
    repo: Id
    path: RepoPath | None = None
    namespaces: Namespaces | None = None
    kinds: Words | None = None
    delivery: Delivery | None = None
    sources: list[Source] | None = Field(default=None, max_length=1000)
