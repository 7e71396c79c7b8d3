"""What a healthy API server cannot be made to do on demand, played by a scripted one."""

import base64
import json
import socket
import ssl
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject

from app.adapters.cluster import ClusterError, Kind, Kube, Refused, Unreachable, transport
from app.demo.keys import write_certificates

MAPS = Kind("", "v1", "ConfigMap", "configmaps", True, ())
HANG_UP, SILENCE = "hang up", "silence"


class Scripted(BaseHTTPRequestHandler):
    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, self.headers["Authorization"]))
        reply = self.server.replies.pop(0)
        if reply == SILENCE:
            self.server.over.wait()
        elif reply != HANG_UP:
            self.send_response(reply[0])
            self.send_header("Location", "/elsewhere")
            for header in reply[2:]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(json.dumps(reply[1]).encode())

    do_GET = do_PATCH = answer

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as server:
        server.seen, server.replies, server.over = [], [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.over.set()
        server.shutdown()


def kubeconfig(cluster, user):
    parts = {"cluster": cluster, "user": user, "context": {"cluster": "x", "user": "x"}}
    return json.dumps({f"{part}s": [{"name": "x", part: value}] for part, value in parts.items()})


@pytest.fixture
def connect(tmp_path):
    def connect(port, user=None):
        (tmp_path / "config").write_text(kubeconfig({"server": f"http://127.0.0.1:{port}"}, user or {"token": "t"}))
        return Kube.from_server_context(tmp_path / "config", "x")

    return connect


@pytest.mark.parametrize("reply", [HANG_UP, SILENCE, (500, {"message": "etcdserver: request timed out"}), (504, "")])
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_write_without_a_clear_answer_is_sent_once_and_may_have_happened(
    server, connect, monkeypatch, reply, dry_run
):
    monkeypatch.setattr(transport, "WRITE_SECONDS", 0.5 if reply == SILENCE else 30)
    server.replies = [reply, (200, {})]
    with pytest.raises(ClusterError) as caught:
        connect(server.server_port).patch(MAPS, "shop", "web", {}, dry_run)
    assert getattr(caught.value, "sent", False) is not dry_run
    assert len(server.seen) <= 1


def test_a_read_on_a_dropped_connection_is_tried_again(server, connect):
    server.replies = [HANG_UP, (200, {"kind": "ConfigMap"})]
    assert connect(server.server_port).get(MAPS, "shop", "web") == {"kind": "ConfigMap"}


def test_a_group_that_stops_answering_keeps_its_kinds(server, connect):
    def serving(kind):
        return 200, {"resources": [{"kind": kind, "name": f"{kind.lower()}s", "namespaced": True, "verbs": []}]}

    groups = 200, {"groups": [{"versions": [{"groupVersion": "metrics.example/v1"}]}]}
    server.replies = [serving("Pod"), groups, serving("Metric"), serving("Node"), groups, (503, {})]
    kube = connect(server.server_port)
    assert kube.find_kind("node").kind == "Node"
    assert [kind.kind for kind in kube.kinds()] == ["Node", "Metric"]


def test_a_write_to_a_closed_port_was_not_sent(connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable) as caught:
            connect(unused.getsockname()[1]).patch(MAPS, "shop", "web", {})
    assert caught.value.sent is False


@pytest.mark.parametrize("reply", [(302, {}), (200, "<html>")])
def test_a_server_of_another_sort_is_named_and_its_redirect_not_followed(server, connect, reply):
    server.replies = [reply]
    with pytest.raises(Unreachable) as caught:
        connect(server.server_port).get(MAPS, "shop", "web")
    assert caught.value.message.key == "cluster_unreachable.not_kubernetes"


def test_a_list_goes_on_from_the_token_offered_for_an_expired_one(server, connect):
    server.replies = [
        (200, {"items": [{"metadata": {"name": "a"}}], "metadata": {"continue": "old"}}),
        (410, {"metadata": {"continue": "new"}}),
        (200, {"items": [{"metadata": {"name": "b"}}], "metadata": {}}),
    ]
    assert [obj["metadata"]["name"] for obj in connect(server.server_port).list_all(MAPS, None)] == ["a", "b"]
    assert server.seen[-1][0].endswith("continue=new")


def test_a_list_that_cannot_go_on_fails_rather_than_ending_short(server, connect):
    server.replies = [(200, {"items": [], "metadata": {"continue": "old"}}), (410, {"message": "too old"})]
    with pytest.raises(Refused):
        list(connect(server.server_port).list_all(MAPS, None))


def test_the_servers_own_context_may_run_a_plugin(server, connect):
    version = "client.authentication.k8s.io/v1"
    credential = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "from-plugin"}})
    plugin = {"apiVersion": version, "command": sys.executable, "args": ["-c", f"print({credential!r})"]}
    server.replies = [(200, {})]
    connect(server.server_port, {"exec": plugin}).get(MAPS, "shop", "web")
    assert server.seen[0][1] == "Bearer from-plugin"


def test_a_failed_plugin_is_named_and_run_again_for_the_next_request(server, connect, tmp_path):
    version, file = "client.authentication.k8s.io/v1", tmp_path / "credential"
    kube = connect(server.server_port, {"exec": {"apiVersion": version, "command": "cat", "args": [str(file)]}})
    server.replies = [(200, {}), (200, {})]
    with pytest.raises(Unreachable, match=r"server_context\.plugin"):
        kube.get(MAPS, "shop", "web")
    file.write_text(json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "at-last"}}))
    kube.get(MAPS, "shop", "web")
    assert [credential for _, credential in server.seen] == ["Bearer at-last"]


def test_a_throttled_write_is_sent_again_until_the_wait_would_be_too_long(server, monkeypatch):
    pauses, throttled = [], (429, {"message": "Too many requests"}, ("Retry-After", "4"))
    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=pauses.append))
    client = RESTClientObject(Configuration(host=f"http://127.0.0.1:{server.server_port}"))
    send, write = transport.ApiTransport(lambda: client).send, transport.ApiRequest("PATCH", "/x", body={}, writes=True)
    server.replies = [throttled, throttled, (200, {"done": True})]
    assert (send(write), pauses) == ({"done": True}, [4, 4])

    server.replies = [throttled] * 3
    with pytest.raises(Refused):
        send(write)
    assert server.replies == []


def test_a_rotated_token_file_is_read_again(server, connect, tmp_path):
    server.replies = [(200, {}), (401, {}), (200, {})]
    kube = connect(server.server_port, {"tokenFile": str(tmp_path / "token")})
    for token in ("first", "second"):
        (tmp_path / "token").write_text(f"{token}\n")
        kube.get(MAPS, "shop", "web")
    assert [credential for _, credential in server.seen] == ["Bearer first", "Bearer first", "Bearer second"]


def test_a_context_that_the_server_lacks_is_named(tmp_path):
    with pytest.raises(ClusterError) as caught:
        Kube.from_server_context(tmp_path / "missing", "prod").version()
    assert caught.value.message.params == {"context": "prod"}


def test_an_inline_client_certificate_is_presented(server, tmp_path):
    write_certificates(tmp_path)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.crt")
    tls.verify_mode = ssl.CERT_REQUIRED
    tls.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    server.get_request = lambda: (tls.wrap_socket(server.socket.accept()[0], server_side=True), ("", 0))
    server.replies = [(200, {"gitVersion": "v1.2.3"})]
    ca, certificate, key = (
        base64.b64encode((tmp_path / name).read_bytes()).decode() for name in ("ca.crt", "server.crt", "server.key")
    )
    cluster = {"server": f"https://127.0.0.1:{server.server_port}", "certificate-authority-data": ca}
    user = {"client-certificate-data": certificate, "client-key-data": key}
    assert Kube.from_kubeconfig(kubeconfig(cluster, user)).version() == "v1.2.3"
