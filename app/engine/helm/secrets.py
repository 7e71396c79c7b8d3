"""Which values feed a Secret. They are hidden wherever they would be shown, and never written."""

import base64
import contextlib
import re
from collections.abc import Iterator
from typing import Any

from app.engine.helm.outline import outline, templates_of
from app.engine.helm.release import Release
from app.engine.helm.sketch.lines import Line
from app.engine.helm.sketch.terms import NEW_ENTRY, Maybe, Piece
from app.engine.helm.values import is_scalar, nodes, text_of
from app.engine.layout import Render
from app.engine.objects import MASK, is_secret, value_at
from app.engine.yamltext import Path
from app.messages import Failure, Message

_MAY_BE_SECRET = re.compile(r"""kind["']?:\s*["']?(Secret\b|\{\{)""")
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "type", "immutable")
_SHORTEST = 4  # a shorter text turns up in a Secret by chance


def feeding_now(release: Release) -> list[Path]:
    """Those that a Secret prints with today's switches, be it a hook's."""
    paths = (path for piece in _holes(release) if piece.is_printed is not False for path in piece.paths)
    return list(filter(_is_certain, paths))


def to_hide(release: Release, render: Render | None = None) -> list[Path]:
    """Also those of a Secret that is switched off, and those that merely turn up in a rendered one."""
    held = "\n".join(text for d in (render.objects if render else ()) if is_secret(d.obj) for text in _texts(d.obj))
    paths = [path for piece in _holes(release) for path in piece.paths]
    paths = [path for path in paths if _is_certain(path) or is_scalar(value_at(release.values, path))]
    for path, value in nodes(release.values):
        if isinstance(value, dict) and is_secret(value):
            paths += [(*path, "data"), (*path, "stringData")]
        elif is_scalar(value) and not isinstance(value, bool) and _turns_up(text_of(value).strip(), held):
            paths.append(path)
    return list(dict.fromkeys(paths))


def without_secrets(reason: Message, release: Release) -> Message:
    """Helm quotes values in some of its errors."""
    if "problem" not in reason.params:
        return reason
    problem = reason.params["problem"]
    with contextlib.suppress(Failure):  # values that cannot be read were not quoted
        held = [text_of(value) for path in to_hide(release) for _, value in nodes([value_at(release.values, path)])]
        for secret in sorted(filter(None, (" ".join(text.split()) for text in held)), key=len, reverse=True):
            problem = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", MASK, problem)
    return Message(reason.key, reason.params | {"problem": problem})


def _is_certain(path: Path) -> bool:
    return not any(isinstance(step, Maybe) for step in path)


def _holes(release: Release) -> Iterator[Piece]:
    texts = templates_of(release).texts
    suspects = [name for name, text in texts.items() if _MAY_BE_SECRET.search(text)]
    if any("define " in texts[name] for name in suspects):  # then any template may print one
        suspects = list(texts)
    for line in (line for name in suspects for line in outline(release, name) if _is_secret_content(line)):
        for piece in line.value:
            # A loop that prints whole entries would print a new one too.
            yield piece._replace(paths=tuple(path[:-1] if path[-1:] == (NEW_ENTRY,) else path for path in piece.paths))


def _is_secret_content(line: Line) -> bool:
    is_content = not line.place or line.place[0] not in _NOT_CONTENT
    kinds = (piece.text or "" for kind in line.things[0].kinds for piece in kind.value)
    return is_content and any(kind.strip(" \"'") == "Secret" for kind in kinds)


def _texts(secret: Any) -> Iterator[str]:
    for _, value in nodes([secret.get("data"), secret.get("stringData")]):
        yield text_of(value)
        with contextlib.suppress(ValueError):
            yield base64.b64decode(text_of(value)).decode(errors="replace")


def _turns_up(text: str, held: str) -> bool:
    return len(text) >= _SHORTEST and text in held
