import json
from pathlib import Path

import pytest
import yaml

from app.demo import sample
from app.demo.network import Client, free_port
from app.server import preflight
from tests.support.demo import eventually
from tests.support.processes import assert_all_end, refusal, started


def wait_for_description(process, folder):
    eventually(lambda: (folder / "demo.json").exists() or process.poll() is not None, timeout=300)
    return json.loads((folder / "demo.json").read_text())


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

        process.terminate()

        assert process.wait(60) == 0
        assert demo["users"]["operator"]["password"] in process.stdout.read()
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


def test_a_port_in_use_stops_the_demo_before_anything_starts(tmp_path):
    port = free_port()

    with preflight.listen("127.0.0.1", port):
        assert "Address already in use" in refusal("demo", "--dir", tmp_path, "--port", port)


def test_reconciling_deploys_the_head_of_every_layout(demo):
    tags = {  # namespace and Deployment -> the file that holds its image's tag
        ("shop", "mailer"): "apps/shop/mailer.yaml",
        ("search-staging", "search"): "apps/search/overlays/staging/kustomization.yaml",
        ("payments-staging", "payments"): sample.RELEASES["payments-staging"],
    }

    def deployed_tag(namespace, name):
        pod = demo.cluster.get("apps/v1", "Deployment", name, namespace)["spec"]["template"]["spec"]
        return pod["containers"][0]["image"].partition(":")[2]

    demo.repo.commit({path: demo.repo.read(path).replace(deployed_tag(*key), "9.9.9") for key, path in tags.items()})
    demo.reconcile()

    assert [deployed_tag(*key) for key in tags] == ["9.9.9"] * 3
    assert "9.9.9" not in [deployed_tag("search", "search"), deployed_tag("payments", "payments")]


def test_a_user_logs_in_with_the_password_given(demo, page):
    demo.log_in(page, "support")

    page.goto(f"{demo.url}/audit")

    assert page.url == f"{demo.url}/audit"
    assert "production" in page.inner_text("main")
