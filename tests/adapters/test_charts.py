import hashlib
import json
import secrets
from dataclasses import replace

import pytest
import requests

from app.adapters import charts
from app.bindings.models import ChartCredential
from app.engine.cache import TransientError
from app.engine.scope import RemoteChart, Scope
from app.engine.wording import say
from tests.support.charts import CHART, chart, deployment, packed, release, scaled
from tests.support.endpoint import endpoint
from tests.support.engine import fresh_tools, obj, run, update, written
from tests.support.sandbox import ThriftyGitea

VERSION = "1.0.0+build"
WEB = deployment(spec="replicas: {{ .Values.replicas }}")
ARCHIVE = packed(chart("replicas: 1\n", WEB, at="shop", metadata=CHART.replace("1.0.0", VERSION)))
LOGIN = ChartCredential("reader", "şifre")


def digest(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


def publish(gitea):
    """The chart in a private organisation's two registries."""
    owner = f"charts-{secrets.token_hex(4)}"
    gitea.api.call("POST", "/orgs", {"username": owner, "visibility": "private"})

    def send(method, path, content, **headers):
        headers = {"Content-Type": headers.get("type", "application/octet-stream")}
        access = {"auth": (gitea.username, gitea.token), "verify": gitea.api.verify}
        requests.request(method, gitea.url + path, data=content, headers=headers, **access).raise_for_status()

    def blob(kind, content):
        send("POST", f"/v2/{owner}/shop/blobs/uploads/?digest={digest(content)}", content)
        return {"mediaType": f"application/vnd.cncf.helm.{kind}", "digest": digest(content), "size": len(content)}

    send("POST", f"/api/packages/{owner}/helm/api/charts", ARCHIVE)
    config = blob("config.v1+json", json.dumps({"name": "shop", "version": VERSION}).encode())
    manifest = {"schemaVersion": 2, "config": config, "layers": [blob("chart.content.v1.tar+gzip", ARCHIVE)]}
    send(
        "PUT",
        f"/v2/{owner}/shop/manifests/1.0.0_build",
        json.dumps(manifest),
        type="application/vnd.oci.image.manifest.v1+json",
    )
    addresses = {"http": f"{gitea.url}/api/packages/{owner}/helm", "oci": f"oci://127.0.0.1:{gitea.port}/{owner}"}
    return {kind: RemoteChart(address, "shop", VERSION) for kind, address in addresses.items()}


@pytest.fixture(scope="module")
def published(gitea):
    return publish(gitea)


def fetch(folder, wanted, credential=None):
    return charts.fetcher(folder, {wanted.repository: credential} if credential else {})(wanted)


def refusal(*arguments):
    with pytest.raises(TransientError) as raised:
        fetch(*arguments)
    return say(raised.value.message)


@pytest.mark.parametrize("kind", ["http", "oci"])
def test_values_for_a_private_chart_are_edited(kind, published, gitea, tmp_path):
    wanted = published[kind]
    fetcher = charts.fetcher(tmp_path, {wanted.repository: ChartCredential(gitea.username, gitea.token)})
    scope = Scope(sources=(release("prod.yaml", path=".", chart=wanted),), allow_network=True)
    change = update(obj(deployment(spec="replicas: 1"), "default"), scaled(2))

    reflection = run({"prod.yaml": "a: 1\n"}, change, scope=scope, using=fresh_tools(fetch_chart=fetcher))

    assert written(reflection) == {"prod.yaml": "a: 1\nreplicas: 2\n"}


@pytest.mark.parametrize("kind", ["http", "oci"])
def test_a_wrong_login_or_version_names_the_setting_even_once_the_chart_is_cached(kind, published, gitea, tmp_path):
    wanted, credential = published[kind], ChartCredential(gitea.username, gitea.token)
    assert fetch(tmp_path, wanted, credential) == ARCHIVE

    assert "username and password" in refusal(tmp_path, wanted)
    assert "username and password" in refusal(tmp_path, wanted, replace(credential, password="wrong"))
    assert "has no shop 2.0.0" in refusal(tmp_path, replace(wanted, version="2.0.0"), credential)


def test_a_repository_with_its_own_ca_is_trusted_only_with_it(tmp_path):
    with ThriftyGitea(tmp_path / "gitea", https=True) as gitea:
        both, credential = publish(gitea), ChartCredential(gitea.username, gitea.token, gitea.ca_file.read_text())

        assert "certificate" in refusal(tmp_path / "charts", both["http"], replace(credential, ca=""))
        assert [fetch(tmp_path / "charts", wanted, credential) for wanted in both.values()] == [ARCHIVE] * 2


def serving(url="shop.tgz", archive=ARCHIVE):
    entry = {"urls": [url], "version": "v1.0.0", "digest": digest(ARCHIVE)[7:], "dependencies": [{"version": "9"}]}
    index = json.dumps({"entries": {"other": [entry | {"urls": ["no"]}], "shop": [entry | {"version": "0.9"}, entry]}})
    return lambda request: (200, index if request.path.endswith("/index.yaml") else archive)


def shop_at(url):
    return RemoteChart(url, "shop", "1.0.0")


def test_a_chart_is_fetched_once_and_again_only_if_the_cache_is_damaged(tmp_path):
    with endpoint(serving()) as server:
        wanted = shop_at(f"{server.url}/stable")
        assert [fetch(tmp_path, wanted), fetch(tmp_path, wanted)] == [ARCHIVE] * 2
        assert [request.path for request in server.requests] == ["/stable/index.yaml", "/stable/shop.tgz"]

        (file,) = tmp_path.iterdir()
        file.write_bytes(file.read_bytes()[:-1])
        assert fetch(tmp_path, wanted) == ARCHIVE

    assert "did not answer: Connection refused" in refusal(tmp_path, shop_at(server.url))


def test_the_cache_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(charts, "MAX_CACHE_BYTES", 2.5 * len(ARCHIVE))
    with endpoint(serving()) as server:
        for name in "abcd":
            fetch(tmp_path, shop_at(f"{server.url}/{name}"))

    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("way", ["index", "redirect", "token service"])
def test_the_credential_goes_to_no_other_host(way, tmp_path):
    with endpoint(lambda request: (200, '{"token": "public"}' if "?" in request.path else ARCHIVE)) as other:
        answers = {
            "index": serving(f"{other.url}/shop.tgz"),
            "redirect": lambda r: serving()(r) if "index" in r.path else (302, "", ("Location", other.url)),
            "token service": lambda r: (
                serving()(r)
                if r.headers["Authorization"] == "Bearer public"
                else (401, "", ("WWW-Authenticate", f'Bearer realm="{other.url}/token"'))
            ),
        }
        with endpoint(answers[way]) as own:
            assert fetch(tmp_path, shop_at(own.url), LOGIN) == ARCHIVE

    assert own.requests[0].headers["Authorization"].startswith("Basic ")
    assert [request.headers.get("Authorization") for request in other.requests] == [None]


@pytest.mark.parametrize("respond", [serving(archive=b"other"), lambda _: (200, "a: [")], ids=["checksum", "index"])
def test_a_damaged_reply_is_refused_and_not_kept(respond, tmp_path):
    with endpoint(respond) as server:
        assert "malformed" in refusal(tmp_path, shop_at(server.url))

    assert list(tmp_path.iterdir()) == []
