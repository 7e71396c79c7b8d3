"""The sample repo in `shop/`, and what a reconciler would make of it."""

import subprocess
import tempfile
from pathlib import Path

from app.adapters.programs import find
from app.demo.gitea_repo import GiteaRepo

SCOPE = "apps"
CHART = "apps/payments"
RELEASES = {"payments": f"{CHART}/values-production.yaml", "payments-staging": f"{CHART}/values-staging.yaml"}
SOURCES = [
    {"path": CHART, "release": "payments", "namespace": namespace, "values": [values]}
    for namespace, values in RELEASES.items()
]


def files() -> dict[str, bytes]:
    top = Path(__file__).with_name("shop")
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}


def render(repo: GiteaRepo) -> list[tuple[str, str]]:
    """The branch's head as (manifests, their default namespace), in the order to apply them.

    It uses nothing of Yeke's engine, so it is an independent judge of Yeke's commits.
    """
    with tempfile.TemporaryDirectory() as folder:
        top = Path(folder)
        repo.export(top)
        plain = [*top.glob("apps/*.yaml"), *top.glob("apps/shop/**/*.yaml")]
        overlays = [path.parent for path in top.glob("apps/search/overlays/*/kustomization.yaml")]
        return [
            *((path.read_text(encoding="utf-8"), "default") for path in plain),
            *((_output("kustomize", "build", overlay), "default") for overlay in overlays),
            *((_release(top, namespace), namespace) for namespace in RELEASES),
        ]


def _release(top: Path, namespace: str) -> str:
    return _output("helm", "template", "payments", top / CHART, "-n", namespace, "-f", top / RELEASES[namespace])


def _output(program: str, *arguments: str | Path) -> str:
    return subprocess.check_output([find(program), *arguments], encoding="utf-8")
