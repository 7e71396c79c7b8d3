"""A value together with where it is written: in a file, or in YAML that a string holds, such as an inline patch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from app import yamltext
from app.engine.draft import Draft
from app.engine.workspace import Workspace, parsed
from app.kube import ABSENT, Key, located, value_at

Address = tuple[str | int, ...]


@dataclass(eq=False)
class Spot:
    """One without a parent is a whole text, and its value is the list of documents."""

    file: str
    value: Any
    parent: "Spot | None" = None
    step: str | int = ""
    string: "Spot | None" = None  # of a text: the string that holds it
    origin: "Spot | None" = None  # of a text: the entry that is there only to bring it in

    @classmethod
    def of_file(cls, workspace: Workspace, file: str, origin: "Spot | None" = None) -> "Spot":
        return cls(file, workspace.documents(file), origin=origin)

    def inline(self, workspace: Workspace, origin: "Spot") -> "Spot":
        documents = workspace.tools.cache.get(
            ("inline", self.file, self.text), lambda: parsed(self.text, self.file), len(self.text)
        )
        return Spot(self.file, documents, string=self, origin=origin)

    def __getitem__(self, step: str | int) -> "Spot":
        """Returns a child. Its value is `ABSENT` where there is none yet."""
        value = self.value.get(step, ABSENT) if isinstance(self.value, dict) else value_at(self.value, (step,))
        return Spot(self.file, value, self, step)

    def __iter__(self) -> "Iterator[Spot]":
        """Yields the items of a list, without empty ones."""
        items = self.value if isinstance(self.value, list) else ()
        return (Spot(self.file, item, self, index) for index, item in enumerate(items) if item is not None)

    def __bool__(self) -> bool:
        return bool(self.value)

    def fields(self, name: str) -> "list[Spot]":
        """Returns the children of this name in any case, as kustomize reads its own settings."""
        keys = self.value if isinstance(self.value, dict) else ()
        return [self[key] for key in keys if key.casefold() == name.casefold()]

    def field(self, name: str) -> "Spot":
        found = self.fields(name)
        return found[-1] if found else self[name]

    def reach(self, path: tuple[str | int | Key, ...]) -> "tuple[Spot, int]":
        """Returns the last spot along the path that has a value, and the number of steps to it."""
        spot, steps = self, located(self.value, path)
        for step in steps:
            spot = spot[step]
        return spot, len(steps)

    @property
    def text(self) -> str:
        return "" if self.value is ABSENT or self.value is None else str(self.value)

    @property
    def mapping(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    @property
    def whole(self) -> "Spot":
        return self if self.parent is None else self.parent.whole

    @property
    def path(self) -> tuple[Any, ...]:
        """The document's number, then the path in it."""
        return () if self.parent is None else (*self.parent.path, self.step)

    @cached_property
    def address(self) -> Address:
        if self.parent is not None:
            return (*self.parent.address, self.step)
        return (self.file,) if self.string is None else (*self.string.address, "")

    def set(self, draft: Draft, value: Any) -> None:
        self._edit(draft, lambda text: yamltext.set_value(text, self.path[0], self.path[1:], value))

    def append(self, draft: Draft, item: Any) -> None:
        self._edit(draft, lambda text: yamltext.insert_item(text, self.path[0], self.path[1:], None, item))

    def remove(self, draft: Draft) -> None:
        document, *path = self.path
        if path:
            self._edit(draft, lambda text: yamltext.remove(text, document, tuple(path)))
        else:
            self._edit(draft, lambda text: yamltext.remove_document(text, document))

    def _edit(self, draft: Draft, change: Callable[[str], str]) -> None:
        if (string := self.whole.string) is None:
            draft.edit(self.file, change)
            return

        def in_string(text: str) -> str:
            written = value_at(yamltext.load_all(text), string.path)
            lines = written if written.endswith("\n") or ends_in_text(written) else written + "\n"
            changed = change(lines) if ends_in_text(written) else closed(change(lines))
            changed = changed if lines == written else changed.removesuffix("\n")
            return yamltext.set_value(text, string.path[0], string.path[1:], changed)

        string._edit(draft, in_string)


def ends_in_text(patch: str) -> bool:
    """Returns whether the last value is a text that would lose its final newline, since kustomize trims the patch."""
    return repr(yamltext.load_all(patch.strip())) != repr(yamltext.load_all(patch.rstrip(" ") + "\n"))


def closed(patch: str) -> str:
    """Returns an inline patch, with YAML's end marker where it needs one to keep its last value whole."""
    return patch + "...\n" if ends_in_text(patch) else patch
