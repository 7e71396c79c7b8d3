"""Which values feed a Secret. They are hidden wherever they would be shown, and never written."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from app.engine.hiding import Span, comments_above
from app.engine.stage import Render
from app.engine.stages.helm.layers import FileLayer, InlineLayer, Parameter
from app.engine.stages.helm.outline import outline, templates_of
from app.engine.stages.helm.release import Release
from app.engine.stages.helm.sketch.lines import TemplateLine
from app.engine.stages.helm.sketch.terms import NEW_ENTRY, Maybe, Piece
from app.engine.stages.helm.values import is_scalar, text_of
from app.kube import MASK, is_secret, nodes, value_at
from app.kube.masking import shares_text, turns_up
from app.messages import Failure, Message
from app.yamltext import Path

_MAY_BE_SECRET = re.compile(r"""kind["']?:\s*["']?(Secret\b|\{\{)""")
_NOT_CONTENT = ("apiVersion", "kind", "metadata", "type", "immutable")
_COMMENT = re.compile(r"[ \t]+# *(.+)")
_COMMENTED_OUT = re.compile(r"# *([\w.-]+): +(.+)")
_UNMISTAKABLE = 8  # characters; a shorter value is hidden only beside its key
_WORD = re.compile(r"\w+")
_QUOTED_WORD = re.compile(r"\\[nrt]|\w+")


def feeding_now(release: Release) -> list[Path]:
    """Returns the paths of the values that a Secret, or a hook's Secret, prints with today's switches."""
    paths = (path for piece in _holes(release) if piece.is_printed is not False for path in piece.paths)
    return list(filter(_is_certain, paths))


def to_hide(release: Release, render: Render | None = None) -> list[Path]:
    """Returns the paths of the values to mask: those that may feed a Secret, or turn up in a rendered one."""
    held = "\n".join(render.copied_secrets if render else ())
    paths = [path for piece in _holes(release) for path in piece.paths]
    paths = [path for path in paths if _is_certain(path) or is_scalar(value_at(release.values, path))]
    for path, value in nodes(release.values):
        if isinstance(value, dict) and is_secret(value):
            paths += [(*path, "data"), (*path, "stringData")]
        elif is_scalar(value) and not isinstance(value, bool):
            text = text_of(value).strip()
            paths += [path] if turns_up(text, held) or _MAY_BE_SECRET.search(text) else []  # or a manifest as text
    return list(dict.fromkeys(paths))


def without_secret_files(release: Release, files: dict[str, Any]) -> dict[str, Any]:
    """Returns those of the chart's parsed files that feed no Secret."""
    readers = _templates_with(release, re.compile(r"\.Files"))
    if any(_is_secret_content(line) for name in readers for line in outline(release, name)):  # a hook's too
        return {}
    held = release.render().copied_secrets
    return {file: data for file, data in files.items() if not shares_text(data, held)}


def spans(release: Release, render: Render, file: str) -> Iterator[Span]:
    """Yields what a diff must hide of a file: the values that feed a Secret, and the comments beside and above them.

    People note the former value beside a secret one. Values that a declaration holds may be written in any file that
    its source reads, so they are found by their text.
    """
    workspace, layers = release.workspace, release.stage.layers
    own = [layer for layer in layers if isinstance(layer, FileLayer) and workspace.resolve(layer.file) == file]
    inline = [layer for layer in layers if isinstance(layer, InlineLayer | Parameter) and layer.place]
    if not (hidden := to_hide(release, render) if own or inline else []):
        return
    text, keys = workspace.text(file), _keys_of(release, hidden)
    values = [span for layer in own for span in layer.spans(release, hidden)]
    values += (span for layer in inline for span in _occurrences(text, layer.own(release), hidden))
    beside = (_COMMENT.match(text, end) for _, end in values)
    commented_out = (found for found in _COMMENTED_OUT.finditer(text) if found[1] in keys)
    yield from (*values, *(found.span(1) for found in beside if found), *(found.span(2) for found in commented_out))
    yield from (span for start, _ in values for span in comments_above(text, start))


def _occurrences(text: str, values: dict[str, Any], hidden: list[Path]) -> Iterator[Span]:
    for path in hidden:
        for inner, value in nodes([value_at(values, path)]):
            key, lines = re.escape(str((*path, *inner[1:])[-1])), text_of(value).strip().splitlines()
            for line in filter(None, map(str.strip, lines)):
                before = rf"""\b(?:{key}|value)["']?\s*[:=]\s*""" if len(line) < _UNMISTAKABLE else ""
                yield from (found.span(1) for found in re.finditer(rf"""{before}(["']?{re.escape(line)}["']?)""", text))


def _keys_of(release: Release, paths: list[Path]) -> set[str]:
    """Returns the names of these values, and of all that lie below them."""
    below = (inner for path in paths for inner, _ in nodes(value_at(release.values, path)))
    return {str(path[-1]) for path in (*paths, *below) if path}


def without_secrets(reason: Message, release: Release) -> Message:
    """Returns helm's error with secret values masked.

    Helm quotes values in some of its errors: whole, in part, escaped or encoded. So each word goes on its own.
    """
    if reason.key != "render_failed.program":
        return reason
    try:
        held = [text_of(value) for path in to_hide(release) for _, value in nodes([value_at(release.values, path)])]
    except Failure as unreadable:  # nobody can tell what to hide, and this cause quotes nothing
        return unreadable.message
    encoded = (base64.b64encode(text.encode(errors="replace")).decode() for text in held)
    words = {word for text in (*held, *encoded) for word in _WORD.findall(text)}
    joined = " ".join(words)

    def shown(found: re.Match[str]) -> str:
        return MASK if found[0] in words or turns_up(found[0], joined) else found[0]

    return Message(reason.key, reason.params | {"problem": _QUOTED_WORD.sub(shown, reason.params["problem"])})


def _is_certain(path: Path) -> bool:
    return not any(isinstance(step, Maybe) for step in path)


def _templates_with(release: Release, pattern: re.Pattern[str]) -> list[str]:
    """Returns the templates that hold the pattern. If one of them defines a helper, all may include it."""
    texts = templates_of(release).texts
    found = [name for name, text in texts.items() if pattern.search(text)]
    return list(texts) if any("define " in texts[name] for name in found) else found


def _holes(release: Release) -> Iterator[Piece]:
    suspects = _templates_with(release, _MAY_BE_SECRET)
    for line in (line for name in suspects for line in outline(release, name) if _is_secret_content(line)):
        for piece in line.value:
            # A loop that prints whole entries would print a new one too.
            yield piece._replace(paths=tuple(path[:-1] if path[-1:] == (NEW_ENTRY,) else path for path in piece.paths))


def _is_secret_content(line: TemplateLine) -> bool:
    is_content = not line.place or line.place[0] not in _NOT_CONTENT
    kinds = (piece.text or "" for kind in line.things[0].kinds for piece in kind.value)
    return is_content and any(kind.strip(" \"'") == "Secret" for kind in kinds)
