"""A submodule's files are in another repository, so it is a source that cannot be searched."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from app.engine.layouts import MARKERS
from app.engine.workspace import Workspace, folder_of, is_under, joined

_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])', re.MULTILINE | re.IGNORECASE)


class Submodule(NamedTuple):
    """A source's `detail`."""

    path: str


def submodules(workspace: Workspace, links: Mapping[str, str | None]) -> dict[str, Submodule]:
    """By the path at which the scope meets each. One that is checked out is a folder like any other."""
    text = workspace.tree.read(".gitmodules").decode(errors="replace") if ".gitmodules" in workspace.tree.blobs else ""
    paths = [path for named in _PATH.findall(text) if not workspace.files_under(path := joined(".", named))]
    met = {path: Submodule(path) for path in paths if workspace.in_scope(path) or is_under(workspace.top, path)}
    inward = [(link, target) for link, target in links.items() if target and workspace.in_scope(link)]
    met |= {link: Submodule(path) for link, target in inward for path in paths if is_under(target, path)}
    return {path: module for path, module in met.items() if not _is_under_a_kustomization(workspace, path)}


def _is_under_a_kustomization(workspace: Workspace, path: str) -> bool:
    """There it counts only if the build reads it, and then the build fails."""
    while path != workspace.top and workspace.in_scope(path := folder_of(path)):
        if any(joined(path, name) in workspace.tree.blobs for name in MARKERS["kustomize"]):
            return True
    return False
