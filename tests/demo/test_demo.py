import json
import subprocess
from itertools import takewhile
from pathlib import Path

import pytest
import yaml

from app.adapters.programs import find
from app.demo.network import Client, free_port
from app.server import preflight
from tests.support.demo import eventually
from tests.support.processes import assert_all_end, refusal, started


def wait_for_description(process, folder):
    eventually(lambda: (folder / "demo.json").exists() or process.poll() is not None, timeout=300)
    return json.loads((folder / "demo.json").read_text())


@pytest.mark.long
def test_the_command_describes_a_working_demo_and_leaves_nothing_running(tmp_path):
    port = free_port()
    leftover = tmp_path / "demo-state" / "portal" / "yeke.db"
    leftover.parent.mkdir(parents=True)
    leftover.write_text("what an earlier run left")
    elsewhere = tmp_path / "a real portal"

    with started("demo", "--dir", tmp_path, "--port", port, data_dir=elsewhere, redis_url="unused") as process:
        demo = wait_for_description(process, tmp_path)

        assert (tmp_path / "demo.json").stat().st_mode & 0o777 == 0o600
        assert (demo["url"], list(demo["users"])) == (f"http://127.0.0.1:{port}", ["admin", "operator", "support"])
        for user in demo["users"].values():
            assert Client(demo["url"], user["token"]).call("GET", f"/api/v1/clusters/{demo['cluster']}")["binding"]
        assert Client(demo["gitea"]["url"], demo["gitea"]["token"]).call("GET", "/api/v1/user")["is_admin"]
        assert yaml.safe_load(Path(demo["kubeconfig"]).read_text())["users"][0]["user"]["token"]
        descendants = process.children(recursive=True)
        listening = [each for child in descendants for each in child.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        assert "Another Yeke is running" in refusal("demo", "--dir", tmp_path, "--port", free_port())
        printed = list(takewhile(lambda line: "Ctrl-C" not in line, process.stdout))
        assert demo["users"]["operator"]["password"] in "".join(printed)
        (to_paste,) = [line for line in printed if "kubectl-yeke" in line]
        assert "Reflected" in subprocess.check_output(to_paste, shell=True, input="y\n", text=True)

        process.terminate()

        assert process.wait(60) == 0
        assert_all_end(descendants)
        assert not (tmp_path / "demo.json").exists()
        assert not elsewhere.exists()


@pytest.mark.long
def test_a_killed_demo_leaves_nothing_running_and_starts_again_in_its_folder(tmp_path):
    port = free_port()
    for _ in range(2):
        with started("demo", "--dir", tmp_path, "--port", port) as process:
            next(line for line in process.stdout if "ready" in line)
            demo = wait_for_description(process, tmp_path)
            assert Client(demo["url"], demo["users"]["admin"]["token"]).call("GET", "/api/v1/repos")["items"]
            descendants = process.children(recursive=True)

            process.kill()

            assert_all_end(descendants)


@pytest.mark.long
def test_with_argo_cd_a_change_to_each_of_its_layouts_lasts_and_no_port_leaves_loopback(tmp_path):
    namespaces = {"shop": "web", "search": "search", "payments": "payments", "reviews": "reviews"}
    with started("demo", "--argocd", "--dir", tmp_path, "--port", free_port()) as process:
        demo = wait_for_description(process, tmp_path)
        api = Client(f"{demo['url']}/api/v1", demo["users"]["operator"]["token"])
        kubectl = [find("kubectl"), f"--kubeconfig={demo['kubeconfig']}", f"--cache-dir={tmp_path}/cache", "get"]

        def settled(path, *busy):
            return eventually(lambda: (found := api.call("GET", path))["status"] not in busy and found, pause=0.2)

        def drift():
            api.call("POST", path := f"/clusters/{demo['cluster']}/drift")
            report = settled(path, "running")
            return report["status"], report["items"], report["could_not_read"]

        def synced_revisions():
            applications = json.loads(subprocess.check_output([*kubectl, "applications", "-A", "-ojson"]))["items"]
            return {(one["status"]["sync"]["status"], one["status"]["sync"].get("revision")) for one in applications}

        assert drift() == ("done", [], [])
        scale = {"verb": "update", "apiVersion": "apps/v1", "kind": "Deployment", "patch": {"spec": {"replicas": 7}}}
        changes = [scale | {"namespace": namespace, "name": name} for namespace, name in namespaces.items()]
        path = f"/operations/{api.call('POST', '/operations', {'cluster': demo['cluster'], 'changes': changes})['id']}"
        api.call("POST", f"{path}/approve", {"digest": settled(path, "planning")["digest"]})
        reflection = settled(path, "applying", "reflecting")["reflection"]

        assert reflection["state"] == "reflected"
        assert "apps/reviews/production/reviews-values.yaml" in reflection["files"]
        eventually(lambda: synced_revisions() == {("Synced", reflection["commit"])}, pause=1)
        for namespace, name in namespaces.items():
            asked = [f"deployment/{name}", f"--namespace={namespace}", "-ojsonpath={.spec.replicas}"]
            assert subprocess.check_output([*kubectl, *asked]) == b"7"
        descendants = process.children(recursive=True)
        listening = [each for child in descendants for each in child.net_connections() if each.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}

        process.terminate()

        assert process.wait(60) == 0
        assert_all_end(descendants)


def test_a_port_in_use_stops_the_demo_before_anything_starts(tmp_path):
    port = free_port()

    with preflight.listen("127.0.0.1", port):
        assert "Address already in use" in refusal("demo", "--dir", tmp_path, "--port", port)


@pytest.mark.long
def test_reconciling_deploys_the_head_of_every_layout(demo):
    tags = {  # namespace and Deployment -> the file that holds its image's tag
        ("shop", "mailer"): "apps/shop/mailer.yaml",
        ("search-staging", "search"): "apps/search/overlays/staging/kustomization.yaml",
        ("payments-staging", "payments"): "apps/payments/values-staging.yaml",
        ("reviews-staging", "reviews"): "apps/reviews/staging/reviews-values.yaml",
    }

    def deployed_tag(namespace, name):
        pod = demo.cluster.get("apps/v1", "Deployment", name, namespace)["spec"]["template"]["spec"]
        return pod["containers"][0]["image"].partition(":")[2]

    demo.repo.commit({path: demo.repo.read(path).replace(deployed_tag(*key), "9.9.9") for key, path in tags.items()})
    demo.reconcile()

    assert [deployed_tag(*key) for key in tags] == ["9.9.9"] * 4
    assert "9.9.9" not in [deployed_tag("search", "search"), deployed_tag("payments", "payments")]


def test_a_user_logs_in_with_the_password_given(demo, page):
    demo.log_in(page, "support")

    page.goto(f"{demo.url}/clusters")

    assert page.url == f"{demo.url}/clusters"
    assert "production" in page.inner_text("main")


def test_the_samples_repo_can_open_pull_requests(demo):
    assert demo.portal.api("admin").call("GET", f"/repos/{demo.repo_id}")["test"]["pull_requests"] is True
