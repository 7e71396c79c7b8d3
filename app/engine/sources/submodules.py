"""A submodule's files are in another repository, so it is a source that cannot be searched."""

import re

from app.engine.workspace import KUSTOMIZATION_NAMES, Workspace, folder_of, is_under, joined

_PATH = re.compile(r'^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]*[^"\s])', re.MULTILINE | re.IGNORECASE)


def submodules(workspace: Workspace) -> dict[str, str]:
    """Returns each one's path, by the path at which the scope meets it. One that is checked out is a plain folder."""
    paths = [path for mount in workspace.tops for path in _listed(workspace, mount) if not workspace.files_under(path)]
    met = {path: path for path in paths if workspace.in_scope(path) or is_under(workspace.top_of(path), path)}
    inward = [(link, target) for link, target in workspace.links.items() if target and workspace.in_scope(link)]
    met |= {link: path for link, target in inward for path in paths if is_under(target, path)}
    return {path: module for path, module in met.items() if not _is_under_a_kustomization(workspace, path)}


def _listed(workspace: Workspace, mount: str) -> list[str]:
    file = joined(mount, ".gitmodules")
    text = workspace.tree.read(file).decode(errors="replace") if file in workspace.tree.blobs else ""
    return [joined(mount, named) for named in _PATH.findall(text)]


def _is_under_a_kustomization(workspace: Workspace, path: str) -> bool:
    """Returns whether a path lies under a kustomization.

    There it counts only if the build reads it, and then the build fails.
    """
    while path != workspace.top_of(path) and workspace.in_scope(path := folder_of(path)):
        if any(joined(path, name) in workspace.tree.blobs for name in KUSTOMIZATION_NAMES):
            return True
    return False
