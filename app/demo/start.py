"""`yeke demo`: starts every server in one folder, and stops them again."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from app.adapters import programs
from app.demo import keys
from app.demo.argocd import ArgoCD
from app.demo.cluster import SandboxCluster
from app.demo.demo import Demo
from app.demo.gitea import Gitea
from app.demo.portal import Portal
from app.server import preflight
from app.server.process import temporary_folder

ARGOCD_POLL_SECONDS = 10  # nobody who tries Yeke should wait the default minutes for a commit to arrive


@contextmanager
def running_demo(
    folder: Path | None, port: int, say: Callable[[str], None], with_argocd: bool = False
) -> Iterator[tuple[Demo, Path]]:
    """Gives the demo and its `demo.json`. Without a folder it takes a temporary one."""
    with ExitStack() as stack:
        folder = (folder or stack.enter_context(temporary_folder())).absolute()
        stack.enter_context(preflight.claim(folder / "demo.lock", "choose another with --dir"))
        description, state = folder / "demo.json", folder / "demo-state"
        description.unlink(missing_ok=True)
        preflight.listen("127.0.0.1", port).close()  # say so now, not after starting the rest
        shutil.rmtree(state, ignore_errors=True)
        programs.find("redis-server")  # here its installation shows, unlike in the portal's log
        say("Starting a Kubernetes API server ...")
        cluster = stack.enter_context(SandboxCluster(state / "cluster"))
        say("Starting Gitea ...")
        gitea = stack.enter_context(Gitea(state / "gitea"))
        argocd = None
        if with_argocd:
            say("Starting Argo CD in a network namespace, since its metrics port listens on all interfaces ...")
            argocd = stack.enter_context(ArgoCD(state / "argocd", cluster, gitea, ARGOCD_POLL_SECONDS))
        say("Starting the portal ...")
        portal = stack.enter_context(Portal(state / "portal", port))
        say("Deploying the sample shop and registering it ...")
        demo = Demo(cluster, gitea, portal, argocd)
        keys.write_private(state / "demo.json", json.dumps(demo.describe(), indent=2).encode())
        (state / "demo.json").replace(description)  # scripts wait for it, so it appears whole
        stack.callback(description.unlink, missing_ok=True)
        yield demo, description
