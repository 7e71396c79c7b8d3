"""The sample repo in `shop/`, and what Argo CD and Flux would make of it.

The rendering here uses nothing of Yeke's engine, so it is an independent judge of Yeke's commits. It knows the
settings that the sample has, and those that Yeke may add to it.
"""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from app import yamltext
from app.adapters.programs import find
from app.demo.cluster import Object, SandboxCluster
from app.demo.gitea import Gitea
from app.demo.gitea_repo import GiteaRepo

ENTRY = "clusters/production"
_ADDRESS = b"https://git.example.com/shop.git"  # as the files name their repo, until it has a real address
_CUSTOM_KINDS = {
    "Application": "argoproj.io/v1alpha1",
    "GitRepository": "source.toolkit.fluxcd.io/v1",
    "Kustomization": "kustomize.toolkit.fluxcd.io/v1",
    "HelmRelease": "helm.toolkit.fluxcd.io/v2",
}


def files(address: str) -> dict[str, bytes]:
    top = Path(__file__).with_name("shop")
    paths = (path for path in top.rglob("*") if path.is_file())
    return {path.relative_to(top).as_posix(): path.read_bytes().replace(_ADDRESS, address.encode()) for path in paths}


def create_repo(gitea: Gitea, name: str) -> GiteaRepo:
    return gitea.create_repo(files(f"{gitea.url}/{gitea.username}/{name}.git"), name=name)


def prepare(cluster: SandboxCluster) -> None:
    """Add the kinds and namespaces that installing Argo CD and Flux would."""
    cluster.define_kinds(_CUSTOM_KINDS)
    for namespace in ("argocd", "flux-system"):
        cluster.create_namespace(namespace)


def render(repo: GiteaRepo, flux_only: bool = False) -> list[Object]:
    """Return every object that the entry deploys at the branch's head. Each names a namespace."""
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        repo.export(top)
        entry = _folder(top / ENTRY)
        if flux_only:
            return [obj for one in entry if one["kind"] == "Kustomization" for obj in _deployed_by(one, top)]
        return [*entry, *(obj for one in entry for obj in _deployed_by(one, top))]


def _deployed_by(declaration: Object, top: Path) -> Iterator[Object]:
    metadata, spec = declaration["metadata"], declaration.get("spec", {})
    if declaration["kind"] == "Application":
        namespace, objects = spec["destination"]["namespace"], _application(spec, top)
    elif declaration["kind"] == "Kustomization":
        namespace, objects = "default", _output("kustomize", "build", top / spec["path"])
    elif declaration["kind"] == "HelmRelease":
        namespace = metadata["namespace"]
        objects = _chart(metadata["name"], top / spec["chart"]["spec"]["chart"], namespace, [], spec.get("values"))
    else:
        return
    for obj in objects:
        obj["metadata"].setdefault("namespace", namespace)
        yield obj
        yield from _deployed_by(obj, top)


def _application(spec: Object, top: Path) -> list[Object]:
    folder = top / spec["source"]["path"]
    if helm := spec["source"].get("helm"):
        namespace = spec["destination"]["namespace"]
        return _chart(helm["releaseName"], folder, namespace, helm["valueFiles"], helm.get("valuesObject"))
    return _output("kustomize", "build", folder) if (folder / "kustomization.yaml").exists() else _folder(folder)


def _folder(folder: Path) -> list[Object]:
    texts = (path.read_text(encoding="utf-8") for path in sorted(folder.glob("*.yaml")))
    return [obj for text in texts for obj in yamltext.load_all(text) if obj]


def _chart(release: str, folder: Path, namespace: str, values_files: list[str], values: Object | None) -> list[Object]:
    flags = [f"--namespace={namespace}", *(f"--values={folder / name}" for name in values_files), "--values=-"]
    return _output("helm", "template", release, folder, *flags, stdin=json.dumps(values or {}))


def _output(program: str, *arguments: str | Path, stdin: str = "") -> list[Object]:
    text = subprocess.check_output([find(program), *arguments], input=stdin, encoding="utf-8")
    return [obj for obj in yamltext.load_all(text) if obj]
