"""`kubectl yeke` against the served product: through real kubectl, or in this process where that shows as much."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from app.adapters import programs
from app.client.main import cli
from tests.support.shop import FILES, SETTINGS, WEB


class Terminal:
    """An operator's shell. Its kubectl context points at a namespace, repo and cluster record of its own."""

    def __init__(self, demo, namespace, folder):
        self.demo, self.namespace, self.admin = demo, namespace, demo.api("admin")
        for manifest in (WEB, SETTINGS):
            demo.cluster.apply(manifest, namespace)
        self.repo = demo.gitea.create_repo(FILES)
        self.repo_id = demo.register_repo(self.repo, "apps")
        self.cluster = demo.register_cluster(namespace, repo=self.repo_id, namespaces=[namespace])
        config = yaml.safe_load(demo.cluster.kubeconfig) | {"current-context": namespace}
        config["contexts"][0]["name"] = config["contexts"][0]["context"]["namespace"] = namespace
        (folder / "kubeconfig").write_text(json.dumps(config))
        self.env = {
            "PATH": f"{Path(sys.executable).parent}:{programs.find('kubectl').parent}:{os.environ['PATH']}",
            "KUBECONFIG": str(folder / "kubeconfig"),
            "HOME": str(folder),
            "XDG_CONFIG_HOME": str(folder / "config"),
            "YEKE_URL": demo.url,
            "YEKE_TOKEN": demo.portal.users["operator"]["token"],
        }

    def start(self, *words, **env):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([programs.find("kubectl"), *words], env=self.env | env, text=True, **pipes)

    def kubectl(self, *words, typed="", status=0, **env):
        with self.start(*words, **env) as process:
            out, err = process.communicate(typed, timeout=180)
        assert process.returncode == status, out + err
        return out

    def yeke(self, *words, typed="", status=0, **env):
        result = CliRunner().invoke(cli, list(map(str, words)), typed, self.env | env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def operation(self, *words, **options):
        return json.loads(self.yeke(*words, "--json", **options).stdout)

    def planned(self, *words, **options):
        """The operation that the command leaves waiting, without repo work."""
        return self.operation(*words, "--plan-only", "--no-reflect", status=1, **options)

    def web(self):
        return self.demo.cluster.get("apps/v1", "Deployment", "web", self.namespace)

    def replicas(self):
        return self.web()["spec"]["replicas"]


@pytest.fixture(scope="module")
def terminal(demo, tmp_path_factory):
    """Shared by a module's tests, so each reads the values that it starts from."""
    folder = tmp_path_factory.mktemp("terminal")
    namespace = f"client-{os.urandom(3).hex()}"
    demo.cluster.create_namespace(namespace)
    return Terminal(demo, namespace, folder)
