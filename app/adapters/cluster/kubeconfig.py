"""Reads a pasted kubeconfig. It never reaches the client's own loader, which runs programs and reads files."""

import base64
import re
import ssl
import tempfile
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from ruamel.yaml.error import YAMLError

from app.adapters import yaml_files
from app.adapters.cluster.errors import ClusterError
from app.yamltext import slips

_FORBIDDEN = {
    **dict.fromkeys(["exec", "auth-provider"], "kubeconfig.command"),
    **dict.fromkeys(["certificate-authority", "client-certificate", "client-key", "tokenFile"], "kubeconfig.path"),
    # Ignoring these would act with more rights than whoever wrote the kubeconfig meant to give.
    **dict.fromkeys(["as", "as-uid", "as-groups", "as-user-extra"], "kubeconfig.unsupported"),
}
_BLANKED = {"REDACTED", "DATA+OMITTED"}


class _Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        extra="allow",
        str_strip_whitespace=True,
        hide_input_in_errors=True,
    )


class _Cluster(_Section):
    server: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""


class _User(_Section):
    token: str = Field("", repr=False)
    client_certificate_data: str = ""
    client_key_data: str = Field("", repr=False)


class _Context(_Section):
    cluster: str = ""
    user: str = ""


class _Entry(_Section):
    name: str
    cluster: _Cluster = _Cluster()
    user: _User = _User()
    context: _Context = _Context()


class _Document(_Section):
    clusters: list[_Entry]
    users: list[_Entry]
    contexts: list[_Entry]
    current_context: str | None = None


class Kubeconfig:
    """The current context of a kubeconfig with inline credentials. Raises ClusterError for any other."""

    def __init__(self, text: str) -> None:
        document = _parse(text)
        context = _current_context(document)
        self.cluster = _named(document.clusters, context.cluster, "clusters").cluster
        self.user = _named(document.users, context.user, "users").user
        _refuse_what_is_not_inline(self.cluster, self.user)
        _check_addresses(self.cluster)
        _check_credentials(self.user)
        self.server = self.cluster.server.rstrip("/")
        self.tls = _tls(self.cluster, self.user)

    def minified(self) -> str:
        """Return the kubeconfig with only its current context, so that no other credentials are stored."""
        cluster, user = (
            part.model_dump(by_alias=True, exclude_defaults=True, exclude=set(part.model_extra or ()))
            for part in (self.cluster, self.user)
        )
        return yaml_files.dump(
            {
                "clusters": [{"name": "yeke", "cluster": cluster}],
                "users": [{"name": "yeke", "user": user}],
                "contexts": [{"name": "yeke", "context": {"cluster": "yeke", "user": "yeke"}}],
            }
        )


def _parse(text: str) -> _Document:
    # The parsers' own messages quote the text, credentials and all, so only the place is passed on.
    text = slips.unwrap(text)
    try:
        data: Any = yaml_files.load(text)
        slip = slips.odd_space(text)
    except (YAMLError, ValueError, TypeError, AssertionError, RecursionError) as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        if not (slip := slips.behind_error(text, line)):
            raise ClusterError("kubeconfig.syntax", line=line) from None
    if slip:
        raise ClusterError(f"bad_text.{slip.kind}", line=slip.line)
    try:
        return _Document.model_validate(data)
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise ClusterError("kubeconfig.shape", field=field or "clusters") from None


def _refuse_what_is_not_inline(cluster: _Cluster, user: _User) -> None:
    """Check the current context's entries. The others are neither used nor stored."""
    for field, value in {**(cluster.model_extra or {}), **(user.model_extra or {})}.items():
        if field in _FORBIDDEN and value not in (None, ""):
            raise ClusterError(_FORBIDDEN[field], field=field)


def _current_context(document: _Document) -> _Context:
    wanted = document.current_context
    candidates = [entry for entry in document.contexts if not wanted or entry.name == wanted]
    if len(candidates) != 1:
        raise ClusterError("kubeconfig.no_context")
    return candidates[0].context


def _named(entries: list[_Entry], name: str, section: str) -> _Entry:
    for entry in entries:
        if entry.name == name:
            return entry
    raise ClusterError("kubeconfig.missing_entry", name=name, section=section)


def _check_addresses(cluster: _Cluster) -> None:
    if not _is_address(cluster.server, "https"):
        raise ClusterError("kubeconfig.server")
    if cluster.proxy_url and not _is_address(cluster.proxy_url, "http", "https"):
        raise ClusterError("kubeconfig.proxy")


def _is_address(text: str, *schemes: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in schemes and bool(url.hostname) and url.port != 0 and not re.search(r"[^!-~]|[@?#]", text)
    except ValueError:
        return False


def _check_credentials(user: _User) -> None:
    given = {user.token, user.client_certificate_data, user.client_key_data} - {""}
    if not given:
        raise ClusterError("kubeconfig.no_credentials")
    if given & _BLANKED:
        raise ClusterError("kubeconfig.redacted")
    if re.search(r"[^!-~]", user.token):
        raise ClusterError("kubeconfig.token")


def _tls(cluster: _Cluster, user: _User) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if cluster.insecure_skip_tls_verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif cluster.certificate_authority_data:
        try:
            context.load_verify_locations(cadata=base64.b64decode(cluster.certificate_authority_data).decode("ascii"))
        except (ValueError, ssl.SSLError):
            raise ClusterError("kubeconfig.authority") from None
    else:
        context.load_default_certs()
    if user.client_certificate_data or user.client_key_data:
        _load_client_certificate(context, user)
    return context


def _load_client_certificate(context: ssl.SSLContext, user: _User) -> None:
    """Load the user's client certificate into the TLS context.

    OpenSSL reads keys only from files. This one is gone at once; the client's loader would leave its copy.
    """
    try:
        with tempfile.NamedTemporaryFile() as file:
            file.write(b"\n".join(map(base64.b64decode, [user.client_certificate_data, user.client_key_data])))
            file.flush()
            context.load_cert_chain(file.name, password="")
    except (ValueError, ssl.SSLError):
        raise ClusterError("kubeconfig.client_certificate") from None
