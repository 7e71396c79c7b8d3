import base64
import hashlib
import json
import re
import secrets
import subprocess
import time
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import requests

from app.adapters import charts, disk_cache, programs
from app.adapters.charts.access import Login, logins_for
from app.engine.cache import TransientError
from app.engine.scope import RemoteChart, Scope
from app.engine.wording import say
from tests.support.charts import CHART, chart, deployment, packed, release, scaled
from tests.support.endpoint import endpoint
from tests.support.engine import fresh_tools, obj, run, update, written
from tests.support.sandbox import ThriftyGitea

VERSION = "1.0.0+build"
WEB = deployment(spec="replicas: {{ .Values.replicas }}")
ARCHIVES = {
    version: packed(chart("replicas: 1\n", WEB, at="shop", metadata=CHART.replace("1.0.0", version)))
    for version in (VERSION, "1.10.0", "v1.11.0", "2.0.0-rc.1")
}
ARCHIVE = ARCHIVES[VERSION]
BOTH_KINDS = pytest.mark.parametrize("kind", ["http", "oci"])


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def publish(gitea, folder, versions=(VERSION,), visibility="private"):
    """Puts the chart in a new organisation's two registries."""
    owner, login = f"charts-{secrets.token_hex(4)}", (gitea.username, gitea.token)
    gitea.api.call("POST", "/orgs", {"username": owner, "visibility": visibility})
    http, oci = f"{gitea.url}/api/packages/{owner}/helm", f"oci://127.0.0.1:{gitea.port}/{owner}"
    transport = f"--ca-file={gitea.ca_file}" if gitea.url.startswith("https") else "--plain-http"
    digests = {}
    for version in versions:
        requests.post(f"{http}/api/charts", ARCHIVES[version], auth=login, verify=gitea.api.verify).raise_for_status()
        (folder / "shop.tgz").write_bytes(ARCHIVES[version])
        push = [
            programs.find("helm"),
            "push",
            "shop.tgz",
            oci,
            transport,
            "--username",
            login[0],
            "--password",
            login[1],
        ]
        said = subprocess.check_output(push, cwd=folder, env={"HOME": str(folder)}, stderr=subprocess.STDOUT, text=True)
        digests[version] = re.search(r"sha256:\w+", said)[0]
    wanted = {"http": RemoteChart(http, "shop", VERSION), "oci": RemoteChart(oci, "shop", VERSION)}
    return SimpleNamespace(charts=wanted, digests=digests, logins=[Login(address, *login) for address in (http, oci)])


@pytest.fixture(scope="module")
def private(gitea, tmp_path_factory):
    return publish(gitea, tmp_path_factory.mktemp("push"), ARCHIVES.keys() - {"v1.11.0"})


@pytest.fixture(scope="module")
def tagged(gitea, tmp_path_factory):
    """A registry in which the tags "latest", "2" and "1.10" are not the highest versions that they could stand for."""
    folder = tmp_path_factory.mktemp("push")
    published = publish(gitea, folder, ARCHIVES)
    reference = f"{published.charts['oci'].repository.removeprefix('oci://')}/shop@{published.digests[VERSION]}"
    login = [f"--username={gitea.username}", f"--password={gitea.token}", "--plain-http"]
    tag = [programs.find("oras"), "tag", *login, reference, "latest", "2", "1.10"]
    subprocess.run(tag, env={"HOME": str(folder)}, check=True, capture_output=True)
    return published


def fetch(folder, wanted, *logins):
    return charts.Fetcher(folder / "cache", logins)(wanted)


def refusal(*arguments):
    with pytest.raises(TransientError) as raised:
        fetch(*arguments)
    return say(raised.value.message)


def test_values_for_a_private_chart_are_edited(private, tmp_path):
    tools = fresh_tools(fetch_chart=charts.Fetcher(tmp_path, private.logins))
    scope = Scope(sources=(release("prod.yaml", path=".", chart=private.charts["oci"]),), allow_network=True)
    change = update(obj(deployment(spec="replicas: 1"), "default"), scaled(2))

    reflection = run({"prod.yaml": "a: 1\n"}, change, scope=scope, using=tools)

    assert written(reflection) == {"prod.yaml": "a: 1\nreplicas: 2\n"}


def test_a_public_chart_needs_no_login(gitea, tmp_path):
    public = publish(gitea, tmp_path, visibility="public")

    assert [fetch(tmp_path, wanted) for wanted in public.charts.values()] == [ARCHIVE] * 2


@BOTH_KINDS
@pytest.mark.parametrize(
    ("asked", "version"), [("", "1.10.0"), (">=1.0.0 <1.9", VERSION), ("1.0", VERSION), (">=1.0.0-0", "2.0.0-rc.1")]
)
def test_a_range_gives_its_highest_version(kind, asked, version, private, tmp_path):
    assert fetch(tmp_path, replace(private.charts[kind], version=asked), *private.logins) == ARCHIVES[version]


@pytest.mark.parametrize(
    ("how", "version"),
    [
        ({"version": "1.x"}, "1.10.0"),  # as helm reads it
        ({"version": "1.x", "tag_filter": ""}, "v1.11.0"),
        ({"version": "*", "tag_filter": ""}, "v1.11.0"),
        ({"version": "1.11.0", "tag_filter": ""}, "v1.11.0"),
        ({"version": ">=1.0.0-0", "tag_filter": ""}, "2.0.0-rc.1"),
        ({"version": ">=1.0.0-0", "tag_filter": r"^[[:digit:].]+\z"}, "1.10.0"),
        ({"version": "1.x", "tag_filter": "_build"}, VERSION),
        ({"version": "v1.11.0", "is_tag": True}, "v1.11.0"),
        ({"version": "1.0.0_build", "is_tag": True}, VERSION),
        ({"version": "latest", "is_tag": True}, VERSION),
        ({"version": "1.10", "is_tag": True}, VERSION),
    ],
)
def test_a_registrys_tags_are_read_as_flux_reads_them(how, version, tagged, tmp_path):
    assert fetch(tmp_path, replace(tagged.charts["oci"], **how), *tagged.logins) == ARCHIVES[version]


@pytest.mark.parametrize(
    ("how", "sentence"),
    [
        ({"version": "1.0", "is_tag": True}, "has no shop 1.0"),
        ({"version": "--help", "is_tag": True}, "no usable address"),
        ({"version": "3.x", "tag_filter": ""}, "has no shop 3.x"),
        ({"version": "1.x", "tag_filter": "beta"}, "has no shop 1.x"),
        ({"version": "1.x", "tag_filter": "", "name": "other"}, "has no other 1.x"),
        ({"version": "1.x", "tag_filter": "(rc"}, "not a regular expression"),
        ({"version": "new", "tag_filter": ""}, "nor a range"),
    ],
)
def test_a_tag_that_cannot_be_had_is_named(how, sentence, tagged, tmp_path):
    assert sentence in refusal(tmp_path, replace(tagged.charts["oci"], **how), *tagged.logins)


@pytest.mark.parametrize("how", [{"version": "1.x", "tag_filter": ""}, {"version": "latest", "is_tag": True}])
def test_a_private_registrys_tags_need_the_login(how, tagged, tmp_path):
    wanted = replace(tagged.charts["oci"], **how)

    assert "refused access" in refusal(tmp_path, wanted)
    assert "refused access" in refusal(tmp_path, wanted, *(replace(one, password="wrong") for one in tagged.logins))


def test_a_digest_decides_over_the_version(private, tmp_path):
    wanted = replace(private.charts["oci"], version="1.10.0", digest=private.digests[VERSION])

    assert fetch(tmp_path, wanted, *private.logins) == ARCHIVE


@BOTH_KINDS
def test_a_wrong_login_or_version_is_named_even_once_the_chart_is_cached(kind, private, tmp_path):
    wanted, wrong = private.charts[kind], [replace(login, password="wrong") for login in private.logins]
    assert fetch(tmp_path, wanted, *wrong, *private.logins) == ARCHIVE

    assert "refused access" in refusal(tmp_path, wanted)
    assert "refused access" in refusal(tmp_path, wanted, *wrong)
    for version, sentence in {"3.0.0": "has no shop 3.0.0", "^3": "has no shop ^3", "new": "nor a range"}.items():
        assert sentence in refusal(tmp_path, replace(wanted, version=version), *private.logins)


def test_a_repository_with_its_own_ca_is_trusted_only_with_it(tmp_path):
    with ThriftyGitea(tmp_path / "gitea", https=True) as gitea:
        own = publish(gitea, tmp_path)
        trusting = [replace(login, ca=gitea.ca_file.read_text()) for login in own.logins]

        assert "verify failed" in refusal(tmp_path, own.charts["http"], *own.logins)
        assert [fetch(tmp_path, wanted, *trusting) for wanted in own.charts.values()] == [ARCHIVE] * 2
        assert fetch(tmp_path, replace(own.charts["oci"], version="1.x", tag_filter=""), *trusting) == ARCHIVE


def registry_with_token_service(realm):
    """Like Docker Hub, whose logins go to another host. It has no charts."""
    challenge = ("WWW-Authenticate", f'Bearer realm="{realm}/token",service="hub"')
    return endpoint(lambda r: (404, "") if r.headers.get("Authorization") == "Bearer pass" else (401, "", challenge))


def test_a_registrys_token_service_gets_the_login_and_no_command_line_does(tmp_path, monkeypatch):
    commands, popen = [], subprocess.Popen
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **options: commands.append((a, options)) or popen(*a, **options)
    )
    with endpoint(lambda _: (200, '{"token": "pass"}')) as tokens, registry_with_token_service(tokens.url) as hub:
        address = hub.url.replace("http", "oci")

        assert "has no shop" in refusal(tmp_path, shop_at(address), Login(address, "reader", "hunter2"))

    assert tokens.requests[0].headers["Authorization"] == f"Basic {base64.b64encode(b'reader:hunter2').decode()}"
    assert "'pull'" in repr(commands)
    assert "hunter2" not in repr(commands)


@pytest.mark.parametrize("tag_filter", [None, ""], ids=["helm", "oras"])
def test_a_login_is_not_taken_to_a_token_service_without_tls(tag_filter, tmp_path, monkeypatch):
    with endpoint(lambda _: (404, "")) as proxy, registry_with_token_service("http://tokens.invalid") as hub:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)  # so that whatever leaves this host ends here
        address = hub.url.replace("http", "oci")
        wanted = replace(shop_at(address), tag_filter=tag_filter)

        assert "plain http" in refusal(tmp_path, wanted, Login(address, "reader", "hunter2"))
        assert proxy.requests == []
        refusal(tmp_path, wanted)
        assert proxy.requests[0].path.startswith("http://tokens.invalid/")


@pytest.mark.parametrize(
    ("repository", "passwords"),
    [
        ("oci://registry.example/team/sub", ["team", "registry"]),
        ("oci://REGISTRY.example:443/teams", ["registry"]),
        ("oci://registry.example:5000/team", []),
        ("oci://registry.example.org", []),
        ("https://registry.example", []),
        ("oci://registry-1.docker.io/me", ["hub"]),
        ("http://charts.example", [""]),
    ],
)
def test_a_login_serves_its_own_address_and_what_is_below(repository, passwords):
    stored = {
        "oci://registry.example": "registry",
        "oci://registry.example/team": "team",
        "oci://docker.io": "hub",
        "http://charts.example": "plain",
    }
    logins = [Login(address, "me", password) for address, password in stored.items()]

    assert [login.password for login in logins_for(shop_at(repository), logins)] == passwords


@pytest.mark.parametrize("address", ["file:///charts", "--help", "http://127.0.0.1/a/%2e%2e", "oci://me@127.0.0.1"])
def test_an_address_that_is_no_repositorys_is_refused(address, tmp_path):
    assert "no usable address" in refusal(tmp_path, shop_at(address))


def serving(url="shop.tgz", archive=ARCHIVE):
    entry = {"urls": [url], "version": "v1.0.0", "digest": digest(ARCHIVE)[7:], "dependencies": [{"version": "9"}]}
    index = json.dumps({"entries": {"other": [entry | {"urls": ["no"]}], "shop": [entry | {"version": "0.9"}, entry]}})
    return lambda request: (200, index if request.path.endswith("/index.yaml") else archive)


def shop_at(url):
    return RemoteChart(url, "shop", "1.0.0")


def test_an_index_that_helm_wrote_is_read(tmp_path):
    for version, archive in ARCHIVES.items():
        (tmp_path / f"shop-{version}.tgz").write_bytes(archive)
    subprocess.run([programs.find("helm"), "repo", "index", tmp_path], check=True, env={"HOME": str(tmp_path)})

    with endpoint(lambda request: (200, (tmp_path / unquote(request.path).lstrip("/")).read_bytes())) as server:
        for asked, version in {"1.0.0": VERSION, "1.x": "v1.11.0"}.items():
            assert fetch(tmp_path, RemoteChart(server.url, "shop", asked)) == ARCHIVES[version]


def test_a_chart_is_fetched_once_and_again_only_if_the_cache_is_damaged(tmp_path):
    with endpoint(serving()) as server:
        wanted = shop_at(f"{server.url}/stable")
        assert [fetch(tmp_path, wanted), fetch(tmp_path, wanted)] == [ARCHIVE] * 2
        assert [request.path for request in server.requests] == ["/stable/index.yaml", "/stable/shop.tgz"]

        (file,) = tmp_path.glob("cache/*")
        file.write_bytes(file.read_bytes()[:-1])
        assert fetch(tmp_path, wanted) == ARCHIVE

    assert "did not answer: Connection refused" in refusal(tmp_path, shop_at(server.url))


def test_a_range_is_resolved_again_after_a_minute_but_not_within_one_plan(tmp_path, monkeypatch):
    versions, later = ["1.0.0"], time.time() + charts.RANGE_SECONDS + 600

    def respond(request):
        index = {"entries": {"shop": [{"version": version, "urls": [version]} for version in versions]}}
        return 200, json.dumps(index) if "index" in request.path else request.path

    with endpoint(respond) as server:
        wanted, plan = RemoteChart(server.url, "shop", "1.x"), charts.Fetcher(tmp_path / "cache")
        assert plan(wanted) == plan(shop_at(server.url)) == b"/1.0.0"
        versions[0] = "1.1.0"
        assert fetch(tmp_path, wanted) == b"/1.0.0"

        monkeypatch.setattr(disk_cache, "time", SimpleNamespace(time=lambda: later))

        assert fetch(tmp_path, wanted) == b"/1.1.0"
        assert plan(wanted) == fetch(tmp_path, shop_at(server.url)) == b"/1.0.0"


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "MAX_CACHE_BYTES", 2.5 * len(ARCHIVE))
    with endpoint(serving()) as server:
        for name in "abcd":
            fetch(tmp_path, shop_at(f"{server.url}/{name}"))

    assert len(list(tmp_path.glob("cache/*"))) == 2


@pytest.mark.parametrize("way", ["index", "redirect"])
def test_the_credential_goes_to_no_other_host(way, tmp_path):
    with endpoint(lambda request: (200, ARCHIVE)) as other:
        answers = {
            "index": serving(f"{other.url}/shop.tgz"),
            "redirect": lambda r: serving()(r) if "index" in r.path else (302, "", ("Location", other.url)),
        }
        with endpoint(answers[way]) as own:
            assert fetch(tmp_path, shop_at(own.url), Login(own.url, "reader", "şifre")) == ARCHIVE

    assert own.requests[0].headers["Authorization"].startswith("Basic ")
    assert [request.headers.get("Authorization") for request in other.requests] == [None]


@pytest.mark.parametrize("respond", [serving(archive=b"other"), lambda _: (200, "a: [")], ids=["checksum", "index"])
def test_a_damaged_reply_is_refused_and_not_kept(respond, tmp_path):
    with endpoint(respond) as server:
        assert "malformed" in refusal(tmp_path, shop_at(server.url))

    assert list(tmp_path.glob("cache/*")) == []
