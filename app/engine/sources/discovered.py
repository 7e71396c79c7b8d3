"""What looking through a scope's folders finds, where no entry says how they are deployed."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from app.engine.scope import SourceSettings
from app.engine.stage import Source, Stage
from app.engine.workspace import Workspace
from app.messages import Message


@dataclass(frozen=True)
class Discovered:
    sources: Sequence[Source] = ()  # excluded ones too, so that they can be listed
    claimed: Set[str] = frozenset()  # real paths that are no plain manifests, besides the sources' `files`
    notes: Sequence[Message] = ()  # on files that could not be read
    unused: Sequence[str] = ()  # manifests that no source reads, but that a reconciler's own settings could add


def start(
    workspace: Workspace, folder: str, stages: Sequence[Stage], settings: SourceSettings, part: str = "", **details: Any
) -> Source:
    """Returns a source that nothing declares. `part` tells several of one folder apart."""
    name = f"{folder} ({settings.release})" if settings.release else folder
    kind = type(stages[-1]).__name__ if stages else ""
    details = {"namespace": settings.namespace, "excluded": settings.exclude, **details}
    id = f"{kind} {name} {settings.namespace or ''} {part}".strip()
    return Source(id, name, folder, tuple(stages), **details).with_files(workspace)
