"""An unquoted `on:` reaches the cluster as "on" or as "true", by the reconciler. The live object tells which."""

from dataclasses import replace
from typing import Any

from app.engine.layout import Declared
from app.engine.objects import Change, nodes
from app.engine.objects.pairing import paired
from app.engine.yamltext import BareKey
from app.messages import Failure


def as_declared(change: Change, declared: Declared) -> Change:
    """An update, with the keys as the declaration spells them. Raises `Failure` where two keys would become one."""
    if not any(isinstance(path[-1], BareKey) for path, _ in nodes(declared.obj)):
        return change
    before = _respelt(change.before, declared.obj, declared.file, strict=False)
    if before == change.before:
        return change
    before, after = (_respelt(side, declared.obj, declared.file, strict=True) for side in (change.before, change.after))
    return replace(change, before=before, after=after)


def _respelt(live: Any, declared: Any, file: str, strict: bool) -> Any:
    if isinstance(live, list) and isinstance(declared, list):
        models = {at: declared[other] for at, other in paired(live, declared).items()}
        return [_respelt(item, models.get(at), file, strict) for at, item in enumerate(live)]
    if not isinstance(live, dict) or not isinstance(declared, dict):
        return live
    bare = {key.in_kubectl: key for key in declared if isinstance(key, BareKey) and key.in_kubectl not in declared}
    if strict and (clash := next((key for key in bare.values() if key in live), None)):
        raise Failure("render_mismatch.bare_key", key=clash, read=clash.in_kubectl, file=file)
    entries = ((bare.get(key, key), value) for key, value in live.items())
    return {key: _respelt(value, declared.get(key), file, strict) for key, value in entries}
