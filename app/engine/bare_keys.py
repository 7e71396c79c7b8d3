"""An unquoted `on:` reaches the cluster as "on" or as "true", by the reconciler. The live object tells which."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from app.engine.stage import Declared
from app.kube import Change, Obj, nodes
from app.kube.pairing import paired
from app.messages import Failure
from app.yamltext import BareKey


def as_declared(change: Change, declared: Declared) -> Change:
    """Returns an update with its keys as the declaration spells them. Raises `Failure` if two keys would become one."""

    def unless_they_clash(live: Obj, declaration: Obj) -> dict[str, BareKey]:
        bare = _bare_keys(declaration)
        if clash := next((key for key in bare.values() if key in live), None):
            raise Failure("render_mismatch.bare_key", key=clash, read=clash.in_kubectl, file=declared.file)
        return bare

    if not _has_bare_keys(declared.obj):
        return change
    if _respelt(change.before, declared.obj, lambda _live, declaration: _bare_keys(declaration)) == change.before:
        return change
    before, after = (_respelt(side, declared.obj, unless_they_clash) for side in (change.before, change.after))
    return replace(change, before=before, after=after)


def as_live(declared: Obj, live: Obj) -> Obj:
    """Returns a declaration with its keys as they reached the cluster."""
    spelt: Obj = _respelt(declared, live, _live_spellings) if _has_bare_keys(declared) else declared
    return spelt


def _has_bare_keys(declared: Obj) -> bool:
    return any(isinstance(path[-1], BareKey) for path, _ in nodes(declared))


def _bare_keys(declared: Obj) -> dict[str, BareKey]:
    """Returns a map's unquoted keys that kubectl reads differently, by what it makes of them."""
    return {key.in_kubectl: key for key in declared if isinstance(key, BareKey) and key.in_kubectl not in declared}


def _live_spellings(declared: Obj, live: Obj) -> dict[str, str]:
    return {key: sent for sent, key in _bare_keys(declared).items() if sent in live and key not in live}


def _respelt(value: Any, model: Any, spellings: Callable[[Obj, Obj], dict[str, Any]]) -> Any:
    """Returns the value with its keys renamed.

    `spellings` gives the keys to rename in a map of `value`, from that map and its counterpart in `model`.
    """
    if isinstance(value, list) and isinstance(model, list):
        models = {at: model[other] for at, other in paired(value, model).items()}
        return [_respelt(item, models.get(at), spellings) for at, item in enumerate(value)]
    if not isinstance(value, dict) or not isinstance(model, dict):
        return value
    names = spellings(value, model)
    entries = ((names.get(key, key), child) for key, child in value.items())
    return {key: _respelt(child, model.get(key), spellings) for key, child in entries}
