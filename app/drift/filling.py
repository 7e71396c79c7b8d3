"""A declaration as the reconciler sends it. What only the reconciler knows is taken from the live object."""

import re
from typing import Any

from app.engine.obstacles import covers
from app.kube import ABSENT, BUILT_IN, Obj, is_secret, value_at, without_bookkeeping
from app.kube.pairing import paired
from app.operations.plan.requests import as_stored

_PLACEHOLDER = re.compile(r"\$\{[^{}]+\}")


def as_sent(declared: Obj, live: Obj) -> Obj:
    """Raises `Failure` for a Secret that the server would refuse."""
    if "sops" in declared:  # any of its values may be encrypted
        return without_bookkeeping(live)
    sent = without_bookkeeping(declared)
    if is_secret(sent) and isinstance(plain := sent.get("stringData"), dict):
        unknown = {key: value_at(live, ("data", key)) or "" for key, text in plain.items() if "${" in str(text)}
        known = {key: text or "" for key, text in plain.items() if key not in unknown}
        sent = as_stored(sent | {"stringData": known, "data": (sent.get("data") or {}) | unknown})
    filled: Obj = _filled(sent, live) if "${" in repr(sent) else sent
    return filled


def _filled(declared: Any, live: Any) -> Any:
    if isinstance(declared, dict) and isinstance(live, dict):
        keys = {key: _filled_key(key, declared, live) for key in declared}
        return {keys[key]: _filled(value, live.get(keys[key])) for key, value in declared.items()}
    if isinstance(declared, list) and isinstance(live, list):
        pairs = paired(declared, live)
        return [_filled(item, live[pairs[index]]) if index in pairs else item for index, item in enumerate(declared)]
    return live if isinstance(declared, str) and _was_substituted(declared, live) else declared


def _filled_key(key: Any, declared: Obj, live: Obj) -> Any:
    others = (other for other in live if other not in declared and covers(other, key, BUILT_IN, ()))
    return next(others, key) if "${" in str(key) and key not in live else key


def _was_substituted(declared: str, live: Any) -> bool:
    """A script's own `${HOME}` reaches the cluster as it is, and such a text is compared like any other."""
    left = [placeholder in str(live) for placeholder in _PLACEHOLDER.findall(declared)]
    if all(left) and "$${" not in declared:
        return False
    if live in (None, ABSENT):
        return not _PLACEHOLDER.sub("", declared)
    return not any(left) or covers(live, declared, BUILT_IN, ())
