"""Collects byte-exact edits to a workspace's files. Each edit sees those before it."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from app import yamltext
from app.engine.workspace import Workspace, parsed
from app.kube import ABSENT, FieldChange, applied, value_at
from app.messages import Failure
from app.yamltext import Path

# SOPS signs the whole file, so that even an edit to a value in the clear breaks it.
_SOPS_SIGNATURE = re.compile(r"""(?:\b|sops_)mac["']?\s*[:=]\s*["']?ENC\[|^sops:""", re.MULTILINE)


class Draft:
    """Follows symlinks. Raises `Failure` with the code `anchor`, `tag`, `encrypted` or `render_mismatch`.

    `document` counts from 0, as in `workspace.documents`. For a path with keys, see `objects.located`.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.edits: dict[str, bytes | None] = {}

    def text(self, file: str) -> str:
        if (real := self._real(file)) not in self.edits:
            return self.workspace.text(file)
        return yamltext.decode(self.edits[real] or b"")[0]

    def documents(self, file: str) -> list[Any]:
        return parsed(self.text(file), file) if self._real(file) in self.edits else self.workspace.documents(file)

    def set(self, file: str, document: int, path: Path, value: Any) -> None:
        """Adds missing parents, and of a collection touches only what differs."""
        self.edit(file, lambda text: yamltext.set_value(text, document, path, value))

    def write_fields(self, file: str, document: int, inner: Path, fields: Iterable[FieldChange]) -> None:
        """Makes the changes, by key, in the object or patch that lies at `inner`."""
        obj = value_at(self.documents(file), (document, *inner))
        self.set(file, document, inner, applied({} if obj is ABSENT else obj, fields))

    def append_object(self, file: str, obj: Any) -> None:
        self.edit(file, lambda text: yamltext.append_document(text, obj))

    def remove_object(self, file: str, document: int, inner: Path = ()) -> None:
        """Removes an object from a file. A List goes with its last item, and a file with its last document."""
        if inner and len(value_at(self.documents(file), (document, *inner[:-1]))) > 1:
            self.edit(file, lambda text: yamltext.remove(text, document, inner))
        elif inner:
            self.remove_object(file, document, inner[:-2])
        elif sum(data is not None for data in self.documents(file)) > 1:
            self.edit(file, lambda text: yamltext.remove_document(text, document))
        else:
            self.delete(file)

    def create(self, file: str, value: Any, like: str | None = None) -> None:
        """Adds a file in the style of the file `like`."""
        self.edits[self._real(file)] = yamltext.dump(value, self.text(like) if like else "").encode()

    def delete(self, file: str) -> None:
        self._unsigned_text(file)
        self.edits[self._real(file)] = None

    def edit(self, file: str, change: Callable[[str], str]) -> None:
        """Changes an existing file's text, and keeps its encoding. The text starts with its BOM, if any."""
        old, real = self._unsigned_text(file), self._real(file)
        new = edited_text(old, change, file)
        if new != old:
            self.edits[real] = new.encode(yamltext.decode(self.edits.get(real) or self.workspace.read(file))[1])

    def _unsigned_text(self, file: str) -> str:
        text = self.text(file)
        if "ENC[" in text and _SOPS_SIGNATURE.search(text):
            raise Failure("encrypted", file=file)
        return text

    def _real(self, file: str) -> str:
        if (real := self.workspace.resolve(file)) is None:
            raise Failure("render_mismatch.outside_scope", file=file)
        return real


def edited_text(text: str, change: Callable[[str], str], file: str) -> str:
    """Returns the text after a `yamltext` edit, whose refusal becomes a `Failure` about `file`."""
    try:
        return change(text)
    except yamltext.EditRefused as refusal:
        key = "render_mismatch.unwritable" if refusal.reason == "unsupported" else refusal.reason
        raise Failure(key, file=file) from None
    except yamltext.Unreadable:
        raise Failure("render_mismatch.unwritable", file=file) from None
