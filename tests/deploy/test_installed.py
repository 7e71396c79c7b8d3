"""One installation as a company has it: from the wheel, below a sub-path of nginx, with a private CA and a proxy."""

import json
import re
import subprocess
import venv
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from app.adapters import programs
from app.demo.network import Client, free_port
from app.server.process import Process
from tests.support import cards, intranet, wheel
from tests.support.demo import eventually
from tests.support.endpoint import endpoint
from tests.support.processes import environment
from tests.support.shop import FILES, WEB

PASSWORD = "a-password-for-tests"
NAMESPACE = "installed"
CREATE_ADMIN = ["create-admin", "admin", "--name=Admin", "--email=admin@example.com", f"--password={PASSWORD}"]


@pytest.fixture(scope="module")
def site(tmp_path_factory, kube_server, gitea):
    folder = tmp_path_factory.mktemp("installed")
    yeke = wheel.install(folder / "venv")
    programs.find("redis-server")  # the proxy would not let the portal install it
    port, front, git, hook = (free_port() for _ in range(4))
    url, behind_proxy = f"https://127.0.0.1:{front}/yeke", {git, hook, urlsplit(kube_server.url).port}
    with ExitStack() as stack:
        receiver = stack.enter_context(endpoint(lambda _request: (200, "")))
        proxy = stack.enter_context(intranet.outbound_proxy(behind_proxy))
        locations = {
            front: (wheel.CHECKOUT / "deploy/nginx.conf").read_text().replace(":8080", f":{port}"),
            git: f"location / {{ proxy_pass {gitea.url}; }}",
            hook: f"location / {{ proxy_pass {receiver.url}; }}",
        }
        ca = stack.enter_context(intranet.nginx(folder, locations))
        settings = environment(
            data_dir=folder / "data",
            workers=1,
            public_url=url,
            trusted_proxies="127.0.0.0/8",
            ca_file=ca,
            metrics_token="for-prometheus",
            webhook_url=f"https://127.0.0.1:{hook}/hook",
            webhook_secret="for-the-receiver",
        )
        options = {"cwd": folder, "env": settings | {"https_proxy": proxy.url, "no_proxy": "", "NO_PROXY": ""}}
        portal = Process("yeke", [yeke, "serve", f"--port={port}"], folder / "yeke.log", **options)
        portal.start()
        stack.callback(portal.stop, 30)
        portal.wait_until(lambda: Client(url, ca_file=ca).get("/readyz").ok)
        subprocess.run([yeke, *CREATE_ADMIN], check=True, **options)
        yield SimpleNamespace(
            url=url,
            ca=ca,
            git=git,
            receiver=receiver,
            proxy=proxy,
            behind_proxy=behind_proxy,
            log=folder / "yeke.log",
            run=lambda *arguments: subprocess.run([yeke, *arguments], capture_output=True, text=True, **options),
        )


@pytest.fixture(scope="module")
def worked(site, browser, kube_server, gitea):
    """The site after an admin has set it up by the API and reflected one change in a browser."""
    with browser.new_context(ignore_https_errors=True, extra_http_headers={"X-Forwarded-For": "192.0.2.7"}) as context:
        page = context.new_page()
        page.goto(f"{site.url}/account")
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()
        page.wait_for_url(f"{site.url}/account")
        csrf = page.locator("[name=csrf_token]").first.input_value()
        form = {"name": "tests", "csrf_token": csrf}
        made = page.request.post(page.url, form=form, headers={"Referer": page.url}).text()
        site.token = re.search(r"yeke_[\w-]{43}", made)[0]
        site.api = Client(f"{site.url}/api/v1", site.token, site.ca)
        set_up(site, kube_server, gitea)
        cards.open_object(site, page, 1, NAMESPACE, "web")
        cards.plan(page, "Scale", replicas=5)
        cards.approve(page, "Reflected")
        site.login = context.storage_state()
    return site


def set_up(site, kube_server, gitea):
    kube_server.create_namespace(NAMESPACE)
    kube_server.apply(WEB, NAMESPACE)
    site.repo = gitea.create_repo(FILES)
    remote = f"https://127.0.0.1:{site.git}/{site.repo.full_name}.git"
    site.api.call("POST", "/repos", {"name": "shop", "remote": remote, "branch": "main", "token": gitea.token})
    site.api.call("POST", "/clusters", {"name": "production", "kubeconfig": kube_server.kubeconfig})
    site.api.call("PUT", "/clusters/1/binding", {"repo": 1, "namespaces": [NAMESPACE]})


@pytest.mark.long
def test_a_change_is_applied_and_committed(worked, kube_server):
    assert kube_server.get("apps/v1", "Deployment", "web", NAMESPACE)["spec"]["replicas"] == 5
    assert worked.repo.read("apps/web.yaml") == WEB.replace("replicas: 2", "replicas: 5")


@pytest.mark.long
def test_the_cookie_and_the_api_stay_below_the_sub_path(worked):
    cookies = {(cookie["path"], cookie["secure"]) for cookie in worked.login["cookies"]}
    assert cookies == {("/yeke", True), ("/yeke/login", True)}
    assert worked.api.call("GET", "/openapi.json")["servers"] == [{"url": "/yeke/api/v1"}]


@pytest.mark.long
def test_the_audit_trail_has_the_address_that_the_proxy_forwarded(worked):
    (login,) = worked.api.call("GET", "/audit?action=login.succeeded")["items"]

    assert login["details"]["address"] == "192.0.2.7"


@pytest.mark.long
def test_cluster_repo_and_receiver_are_reached_through_the_outbound_proxy(worked):
    notice = eventually(lambda: worked.receiver.requests)[0]

    assert json.loads(notice.body)["data"]["url"] == f"{worked.url}/operations/1"
    assert worked.proxy.asked == {f"127.0.0.1:{port}" for port in worked.behind_proxy}


@pytest.mark.long
def test_the_web_server_counts_what_a_worker_did(worked):
    metrics = Client(worked.url, "for-prometheus", worked.ca).get("/metrics").text.splitlines()

    assert 'yeke_reflections_total{cluster="production",reason="",state="reflected"} 1.0' in metrics
    assert "yeke_workers 1.0" in metrics


@pytest.mark.long
def test_the_log_is_json_that_follows_the_operation_across_processes(worked, gitea, kube_server):
    eventually(lambda: "operation.reflection" in worked.log.read_text())
    text = worked.log.read_text()
    entries = [json.loads(line) for line in text.splitlines() if not line.startswith("Yeke is ready")]

    steps = {entry["event"] for entry in entries if entry.get("operation") == 1}
    assert steps >= {f"operation.{step}" for step in ("planned", "forecast", "approved", "applied", "reflection")}
    assert not [secret for secret in (PASSWORD, worked.token, gitea.token, kube_server.token) if secret in text]


@pytest.mark.long
def test_the_doctor_finds_no_fault(worked):
    done = worked.run("doctor")

    assert (done.returncode, "warning" in done.stdout) == (0, False), done.stdout + done.stderr


@pytest.mark.long
def test_translations_came_with_the_wheel(site):
    assert "Parola" in Client(site.url, ca_file=site.ca).get("/login", headers={"Accept-Language": "tr"}).text


@pytest.mark.long
def test_no_page_asks_for_anything_outside_the_sub_path(worked, new_page):
    """Opens one page of each shape that links lead to. The `new_page` fixture fails on what the CSP blocks."""
    page, asked = new_page(ignore_https_errors=True, storage_state=worked.login), []
    page.on("request", lambda request: asked.append(request.url))
    host, waiting, shapes = worked.url.removesuffix("yeke"), [f"{worked.url}/"], set()
    while waiting:
        address = waiting.pop(0)
        shape = re.sub(r"\d+", "", urlsplit(address).path)
        if shape not in shapes and "/export" not in address:
            shapes.add(shape)
            assert page.goto(address).ok, address
            expect(page.locator("main")).to_be_visible()
            links = page.eval_on_selector_all("a[href]", "all => all.map(link => link.href)")
            waiting += [link for link in links if link.startswith(host)]

    assert len(shapes) > 15
    assert [address for address in asked if not address.startswith(f"{worked.url}/")] == []


@pytest.mark.long
def test_no_template_or_asset_loads_an_address_of_its_own():
    """For the pages and states that no link above led to."""
    files = [*wheel.CHECKOUT.glob("templates/**/*.html"), *wheel.CHECKOUT.glob("static/yeke.*")]
    fixed = re.compile(r"""(\b(src|href|action|hx-get|hx-post)=|url\(|@import |fetch\()["']?(/|https?:)""")

    assert len(files) > 20
    assert [file.name for file in files if fixed.search(file.read_text())] == []


@pytest.mark.long
def test_a_git_address_installs_with_the_newest_dependencies(tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", f"git+file://{wheel.CHECKOUT}"], check=True)
    port, options = free_port(), {"cwd": tmp_path, "env": environment(data_dir=tmp_path / "data", workers=1)}
    portal = Process("yeke", [tmp_path / "venv/bin/yeke", "serve", f"--port={port}"], tmp_path / "log", **options)
    portal.start()
    try:
        portal.wait_until(lambda: Client(f"http://127.0.0.1:{port}").get("/static/yeke.css").ok)
        assert "create-admin" in Client(f"http://127.0.0.1:{port}").get("/login").text
    finally:
        portal.stop(30)
