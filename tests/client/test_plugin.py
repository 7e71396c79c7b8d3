import json
import os
import pty
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml
from playwright.sync_api import expect

from app.demo.network import Client
from tests.client.conftest import Terminal
from tests.reliability.proxy import Proxy
from tests.support.demo import eventually
from tests.support.manifests import config
from tests.support.shop import SETTINGS, WEB

CLAIM = """\
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: uploads}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
"""


def changed(operation):
    lines = "".join(change["diff"] for change in operation["changes"]).splitlines()
    return [line[0] + line[1:].strip() for line in lines if re.match(r"[-+](?![-+])", line)]


def read_until(stream, end):
    text = ""
    while not text.endswith(end):
        letter = stream.read(1)
        assert letter, text
        text += letter
    return text


def test_kubectl_scales_in_its_own_context_after_showing_both_diffs_and_reverts(terminal):
    before, text = terminal.replicas(), terminal.repo.read("apps/web.yaml")

    out = terminal.kubectl("yeke", "scale", "deploy/web", "--replicas=15", "--reason", "the sale", typed="y\n")

    assert f"In the cluster {terminal.namespace}: Awaiting approval" in out
    assert "+  replicas: 15\n" in out
    assert "+  replicas: 15  # enough for a weekday\n" in out
    assert out.index("Will be committed") < out.index(f"Reflected\n  Commit {terminal.repo.head()[:10]} is on main.")
    assert terminal.replicas() == 15
    number = re.match(r"Operation (\d+)", out)[1]
    reverted = json.loads(terminal.kubectl("yeke", "revert", number, "--yes", "--json"))
    assert reverted == terminal.demo.api("operator").call("GET", f"/operations/{reverted['id']}")
    assert (terminal.replicas(), terminal.repo.read("apps/web.yaml")) == (before, text)


def test_keep_commits_what_kubectl_changed(terminal):
    terminal.kubectl("patch", "cm", "settings", "-p", '{"data": {"colour": "teal"}}')
    listed = terminal.yeke("drift", "--read").stdout
    assert re.search(r'ConfigMap \S+/settings +data.colour +"blue" +"teal" +kubectl-patch', listed)

    terminal.kubectl("yeke", "keep", "configmap", "settings", "--yes")

    assert terminal.repo.read("apps/settings.yaml") == SETTINGS.replace("blue", "teal")


def test_keep_applies_again_what_a_reconciler_has_undone(terminal):
    path = f"/clusters/{terminal.cluster}/hand-changes?name=web"
    eventually(lambda: "Deployment" in str(terminal.admin.call("GET", path)["watch"]["kinds"]), pause=0.3)
    terminal.kubectl("scale", "deploy/web", "--replicas=16")
    terminal.demo.cluster.apply(terminal.repo.read("apps/web.yaml"), terminal.namespace)
    eventually(lambda: [item for item in terminal.admin.call("GET", path)["items"] if item["undone"]], pause=0.3)
    assert re.search(r"undone.*/web +spec.replicas +16 ", terminal.yeke("drift").stdout, re.DOTALL)

    terminal.yeke("keep", "deployment", "web", "--yes")

    assert (terminal.replicas(), "replicas: 16 " in terminal.repo.read("apps/web.yaml")) == (16, True)


@pytest.mark.parametrize(
    "words",
    [
        "set image deployment.v1.apps/web *=shop/web:2",
        "set env deployments.apps web MODE- LEVEL=a=b -e EMPTY=",
        "set resources Deployment/web -c w* --limits=cpu=1,memory=1Gi --requests cpu=100m",
        """patch deploy web --type=json -p [{"op":"add","path":"/spec/paused","value":true}]""",
    ],
)
def test_a_command_plans_what_kubectl_would_do(terminal, words):
    theirs = json.loads(terminal.kubectl(*words.split(), "--dry-run=server", "-o", "json"))
    theirs["spec"]["template"]["metadata"].pop("creationTimestamp", None)  # kubectl prints a null before 1.34
    before = terminal.web()

    terminal.yeke(*words.split(), "--no-reflect", "--yes", status=1)

    assert terminal.web()["spec"] == theirs["spec"] != before["spec"]
    path = terminal.demo.cluster.path("apps/v1", "Deployment", "web", terminal.namespace)
    restore = [{"op": "replace", "path": "/spec", "value": before["spec"]}]
    terminal.demo.cluster.api.call("PATCH", path, restore, headers={"Content-Type": "application/json-patch+json"})


def test_apply_creates_and_updates_and_drops_what_was_last_applied(terminal, tmp_path):
    notes = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata: {a: '1', b: '2'}\n"
    terminal.kubectl("apply", "-f", "-", typed=notes)
    (tmp_path / "notes.yaml").write_text(notes.replace("b: '2'", "c: '3'"))
    (tmp_path / "claim.yml").write_text(CLAIM.replace("uploads", "new"))

    operation = terminal.planned("apply", "-f", tmp_path)

    assert [(c["verb"], c["name"], c["fields"]) for c in operation["changes"]] == [
        ("create", "new", []),
        ("update", "notes", ["data.b", "data.c"]),
    ]
    left = terminal.operation("take-out", operation["id"], "pvc/new", "--plan-only", status=1)
    assert [change["name"] for change in left["changes"]] == ["notes"]
    assert len(terminal.planned("scale", "deploy/web", "--replicas=30", "--add-to", left["id"])["changes"]) == 2


def test_edit_plans_the_difference_and_keeps_text_that_cannot_be_planned(terminal):
    edited = terminal.planned("edit", "deploy/web", KUBE_EDITOR="sed -i s/web:1.4/web:1.9/")
    assert changed(edited) == ["-image: shop/web:1.4", "+image: shop/web:1.9"]

    refused = terminal.yeke("edit", "deploy/web", KUBE_EDITOR=r"sed -i 's/^  replicas/\treplicas/'", status=2).stderr

    kept = Path(re.search(r"kept in (\S+)", refused)[1])
    assert "indented with a tab" in refused
    assert "\treplicas" in kept.read_text()
    kept.unlink()
    assert "nothing was changed" in terminal.yeke("edit", "deploy/web", KUBE_EDITOR="true", status=1).stderr


def test_no_discards_a_plan_and_silence_leaves_it_waiting(terminal):
    before, words = terminal.replicas(), ("scale", "deploy/web", "--replicas=21", "--no-reflect")

    assert terminal.operation(*words, typed="what\nn\n", status=1)["status"] == "discarded"
    waiting = terminal.operation(*words, status=1)

    assert (waiting["status"], terminal.replicas()) == ("planned", before)
    assert re.search(rf"^{waiting['id']} +{terminal.namespace} +Awaiting", terminal.yeke("list").stdout, re.MULTILINE)
    assert "another digest" in terminal.yeke("approve", waiting["id"], "--yes", "--digest=x", status=1).stderr
    assert terminal.operation("discard", waiting["id"])["status"] == "discarded"


def test_the_box_is_unticked_at_the_question_and_the_repo_half_follows_later(terminal):
    head = terminal.repo.head()

    applied = terminal.operation("scale", "deploy/web", "--replicas=22", typed="r\ny\n", status=1)

    assert (applied["reflection"]["reason"], terminal.replicas()) == ("off_by_operator", 22)
    assert terminal.repo.head() == head
    terminal.yeke("retry", applied["id"], "--yes")
    assert "replicas: 22" in terminal.repo.read("apps/web.yaml")


def test_a_temporary_change_is_extended_and_made_permanent(terminal):
    scale = ("scale", "deploy/web", "--no-reflect")
    assert "such as 90m" in terminal.yeke(*scale, "--replicas=3", "--for=soon", status=2).stderr
    assert terminal.operation(*scale, "--replicas=3", typed="t\n1h\nl\n", status=1)["temporary"]["seconds"] == 3600

    said = terminal.yeke(*scale, "--replicas=3", "--for=4h", "--yes", "--json", status=1)

    assert "plans the revert 4h after the apply" in said.stderr
    assert re.search(r"Rollout of Deployment \S+/web: \w+ \(3 wanted", said.stderr)
    applied = json.loads(said.stdout)
    assert terminal.operation("extend", applied["id"], "--for=2d")["temporary"]["until"] > applied["temporary"]["until"]
    assert terminal.operation("extend", applied["id"], "--permanent")["temporary"] is None


def test_a_stale_plan_is_shown_again_before_it_is_applied(terminal):
    waiting = terminal.planned("scale", "deploy/web", "--replicas=23")
    terminal.kubectl("scale", "deploy/web", "--replicas=24")

    assert terminal.operation("approve", waiting["id"], "--yes", status=1)["status"] == "stale"
    assert terminal.replicas() == 24
    assert "-  replicas: 24" in terminal.yeke("approve", waiting["id"], typed="y\ny\n", status=1).stdout
    assert terminal.replicas() == 23


def test_deleting_a_claim_takes_its_name_even_with_yes(terminal):
    terminal.demo.cluster.apply(CLAIM, terminal.namespace)
    waiting = terminal.planned("delete", "-f", "-", typed=CLAIM)

    refused = terminal.yeke("approve", waiting["id"], "--yes", status=2)
    assert "Warnings" in refused.stdout
    assert "--confirm uploads" in refused.stderr
    assert terminal.operation("approve", waiting["id"], typed="y\nupload\n", status=2)["status"] == "planned"
    assert terminal.operation("approve", waiting["id"], typed="y\nuploads\n", status=1)["status"] == "done"


def test_a_second_approver_or_a_reason_is_needed_where_the_cluster_says_so(terminal):
    strict = f"{terminal.namespace}-strict"
    cluster = terminal.demo.register_cluster(strict)
    terminal.admin.call("PATCH", f"/clusters/{cluster}", {"second_approver": True})
    scale = ("--cluster", strict, "scale", "deploy/web")

    waiting = terminal.operation(*scale, "--replicas=25", "--yes", status=1)
    assert waiting["status"] == "planned"
    colleague = terminal.demo.portal.users["admin"]["token"]
    assert terminal.operation("approve", waiting["id"], "-y", YEKE_TOKEN=colleague, status=1)["approved_by"] == "admin"
    urgent = terminal.operation(*scale, "--replicas=26", typed="y\nthe shop is down\n", status=1)
    assert (urgent["override_reason"], terminal.replicas()) == ("the shop is down", 26)


def test_apply_now_is_offered_when_the_repo_cannot_be_read(terminal):
    record = {"name": f"{terminal.namespace}-away", "remote": "ssh://git@127.0.0.1:1/a/b.git", "branch": "main"}
    repo = terminal.admin.call("POST", "/repos", record | {"scope": "apps"})
    terminal.demo.register_cluster(record["name"], repo=repo["id"], namespaces=[terminal.namespace])

    said = terminal.yeke("scale", "deploy/web", "--replicas=27", "--cluster", record["name"], typed="y\na\n", status=1)

    assert said.stderr.count("Apply now, to the cluster only?") == 2  # "y" does not answer it
    assert "kubectl yeke retry" in said.stderr
    assert terminal.replicas() == 27


@pytest.mark.long
def test_a_script_can_apply_now_beside_a_repo_that_does_not_answer(terminal):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        name, remote = f"{terminal.namespace}-silent", f"ssh://git@127.0.0.1:{silent.getsockname()[1]}/a/b.git"
        repo = terminal.admin.call("POST", "/repos", {"name": name, "remote": remote, "branch": "main", "scope": "."})
        terminal.demo.register_cluster(name, repo=repo["id"], namespaces=[terminal.namespace])

        done = terminal.operation(
            "scale", "deploy/web", "--replicas=28", "--cluster", name, "-y", "--apply-now", status=1
        )

    assert (done["status"], done["reflection"]["reason"], terminal.replicas()) == ("done", "not_planned", 28)


def test_an_interrupt_says_how_to_go_on(terminal):
    with terminal.start("yeke", "scale", "deploy/web", "--replicas=28", "--no-reflect") as process:
        read_until(process.stderr, "reflect] ")
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 1
    assert re.search(r"Interrupted. Nothing is applied. Operation (\d+) awaits approval: kubectl yeke approve \1", said)


def test_a_lost_reply_to_an_approval_is_never_taken_for_a_failure(terminal, monkeypatch):
    monkeypatch.setattr("app.client.approving.RECONNECT_SECONDS", 0)
    with Proxy(urlsplit(terminal.demo.url).port) as proxy:
        scale = ("scale", "deploy/web", "--no-reflect", "--yes")
        through = {"YEKE_URL": f"http://127.0.0.1:{proxy.port}", "status": 1}

        proxy.lose_reply(lambda: terminal.replicas() == 31)
        assert terminal.operation(*scale, "--replicas=31", **through)["status"] == "done"
        proxy.lose_reply(lambda: terminal.replicas() == 32, stays_down=True)
        said = terminal.yeke(*scale, "--replicas=32", **through).stderr

    assert proxy.lost == 2
    assert re.search(r"operation (\d+) was sent, and may have been applied. To find out: kubectl yeke show \1", said)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scale deplyo/web --replicas=1", "no kind “deplyo”"),
        ("scale deploy/wbe --replicas=1", "wbe is not in the cluster"),
        ("scale web --replicas=1", "KIND/NAME"),
        ("scale deploy/web --replicas=1 --cluster nowhere", "Give --cluster with one of"),
        ("scale deploy/web --replicas=1 --context nowhere", "no context “nowhere”"),
        ("set image deploy/web wbe=a", "It has: web"),
        ("patch deploy/web -p 5", "one map or list"),
        ("apply -f nowhere.yaml", "nowhere.yaml cannot be read"),
        ("show 99999999999999999999", "nothing at this address"),
    ],
)
def test_unusable_input_exits_with_2_and_its_cause(terminal, words, cause):
    assert cause in terminal.yeke(*words.split(), status=2).stderr


def test_a_context_of_another_cluster_is_never_taken_for_a_registered_one(terminal, tmp_path):
    config = yaml.safe_load(terminal.demo.cluster.kubeconfig)
    config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"
    (tmp_path / "other").write_text(json.dumps(config))
    said = terminal.yeke("delete", "deploy/web", "--yes", "--kubeconfig", tmp_path / "other", status=2).stderr
    assert "fits none of your clusters" in said


def test_a_terminal_gets_colours_but_no_control_codes_from_the_data(terminal):
    operation = terminal.planned("patch", "cm/settings", "-p", '{"data": {"colour": "red"}}', "--reason", "a\u202eb")
    ours, theirs = pty.openpty()
    subprocess.run(["kubectl", "yeke", "show", str(operation["id"])], env=terminal.env, stdout=theirs, check=True)
    out = os.read(ours, 65536).decode()
    for descriptor in (ours, theirs):
        os.close(descriptor)
    assert "\x1b[32m    +  colour: red" in out
    assert r"Reason: a\u202eb" in out


def test_kubectl_completes_commands_kinds_and_names(terminal):
    def offered(*words):
        return [line.partition("\t")[0] for line in terminal.kubectl("__complete", "yeke", *words).splitlines()]

    assert offered("sc") == ["scale", ":4"]
    assert offered("scale", "deplo") == ["deployments", ":4"]
    assert offered("set", "image", "deploy/w") == ["deploy/web", ":4"]
    assert offered("keep", "-n", terminal.namespace, "cm", "se") == ["settings", ":4"]


def test_login_goes_through_the_browser_and_the_token_is_the_users_alone(terminal, page):
    demo, saved = terminal.demo, Path(terminal.env["XDG_CONFIG_HOME"], "yeke/login.json")
    unset = {"YEKE_URL": "", "YEKE_TOKEN": ""}
    with terminal.start("yeke", "login", demo.url, "--no-browser", **unset) as process:
        try:
            code, address = re.search(
                r"code (\S+) there:\s+(\S+)", read_until(process.stdout, "?") + process.stdout.readline()
            ).groups()
            demo.log_in(page, "operator").goto(address)
            for typed in ("BBBB-BBBB", code.lower()):
                assert not saved.exists()
                page.get_by_label("Code from the terminal").fill(typed)
                page.get_by_role("button", name="Log in the terminal").click()
            expect(page.get_by_text("The terminal is logged in.")).to_be_visible()
            assert "as operator" in process.communicate(timeout=60)[0]
        finally:
            process.kill()

    token = json.loads(saved.read_text())["token"]
    assert (saved.stat().st_mode & 0o777, saved.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    terminal.yeke("list", **unset)
    assert "not logged in" in terminal.yeke("list", YEKE_URL="http://127.0.0.1:1", YEKE_TOKEN="", status=2).stderr
    terminal.yeke("logout")
    assert (saved.exists(), Client(demo.url, token).get("/api/v1/me").status_code) == (False, 401)


def test_the_client_starts_without_loading_server_code_or_a_yaml_parser():
    code = "import sys, app.client.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[1] for name in loaded if name.startswith("app.")} == {"client"}
    assert not {"yaml", "requests", "pydantic"} & set(loaded)


def test_the_offers_of_a_card_can_be_taken_up(demo, namespace, tmp_path):
    own = Terminal(demo, namespace, tmp_path)
    demo.cluster.apply(api := WEB.replace("name: web\nspec", "name: api\nspec"), namespace)
    shared = "resources: [web.yaml, api.yaml]\nimages: [{name: shop/web, newTag: '1.4'}]\n"
    more = {"apps/more/kustomization.yaml": "resources: [a.yaml]\n", "apps/more/a.yaml": config("a", None)}
    own.repo.commit({"apps/kustomization.yaml": shared, "apps/api.yaml": api, **more})

    pinning = own.operation("set", "image", "deploy/web", "web=shop/web:2", "--plan-only", status=1)
    assert f"kubectl yeke also {pinning['id']}" in own.yeke("show", pinning["id"]).output
    both = own.operation("also", pinning["id"], "--plan-only", status=1)
    assert [change["name"] for change in both["changes"]] == ["web", "api"]

    new = own.operation("apply", "-f", "-", "--plan-only", typed=config("notes", None), status=1)
    assert "configmap/notes apps/more" in own.yeke("place", new["id"], "configmap/notes", "nowhere", status=2).output
    placed = own.operation("place", new["id"], "configmap/notes", "apps/more", "--plan-only", status=1)
    assert "apps/more/kustomization.yaml" in placed["reflection"]["files"]
