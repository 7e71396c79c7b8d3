import re
from collections.abc import Mapping
from typing import Any

from app.messages import Failure

_REFUSALS = {401: "cluster_refused.credentials", 403: "cluster_refused.forbidden"}
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_ECHOED_PATCH = re.compile(rf"^.*?is invalid: patch: Invalid value: {_QUOTED}: ", re.DOTALL)
_ECHOED_VALUE = re.compile(rf"(?<=Invalid value: )(?:{_QUOTED}|[^:]*)|(?<=got ).*", re.DOTALL)


class ClusterError(Failure):
    pass


class UnknownKind(ClusterError):
    def __init__(self, kind: str) -> None:
        super().__init__("unknown_kind", kind=kind)


class Unreachable(ClusterError):
    """No usable answer came. If `sent`, a write may have taken effect: only reading the object can tell."""

    def __init__(self, key: str, /, *, sent: bool = False, **params: object) -> None:
        super().__init__(key, **params)
        self.sent = sent


class Refused(ClusterError):
    """The server said no, and changed nothing. `detail` is its own message."""

    def __init__(self, status: int, detail: str, continue_token: str | None = None) -> None:
        super().__init__(_REFUSALS.get(status, "cluster_refused"), detail=detail)
        self.status = status
        self.detail = detail
        self.continue_token = continue_token  # offered in place of a list token that has expired


def detail_of(status: Mapping[str, Any], *, about_secret: bool) -> str:
    """Return the server's message, less what it echoes: the whole object when a patch does not decode, and Secret
    values.
    """
    detail = _ECHOED_PATCH.sub("", str(status.get("message", "")))
    return (_ECHOED_VALUE.sub("(hidden)", detail) if about_secret else detail)[:2000]
