import base64

import pytest
import yaml

from app.adapters.cluster import ClusterError
from app.adapters.cluster.kubeconfig import Kubeconfig
from app.adapters.cluster.wording import WORDING

TOKEN = "t0ken-that-must-not-be-echoed"
NOT_PEM = base64.b64encode(b"not a certificate").decode()


def kubeconfig(cluster=None, user=None, **top):
    return yaml.safe_dump(
        {
            "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:6443", **(cluster or {})}}],
            "users": [{"name": "u", "user": {"token": TOKEN, **(user or {})}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
            **top,
        }
    )


@pytest.mark.parametrize(
    ("text", "key"),
    [
        (kubeconfig(user={"exec": {"command": "true"}}), "command"),
        (kubeconfig(user={"auth-provider": {"name": "gcp"}}), "command"),
        (kubeconfig(user={"tokenFile": "token"}), "path"),
        (kubeconfig(user={"client-key": "key.pem"}), "path"),
        (kubeconfig(user={"client-certificate": "cert.pem"}), "path"),
        (kubeconfig(cluster={"certificate-authority": "ca.pem"}), "path"),
        (kubeconfig(user={"as": "viewer"}), "unsupported"),
        (kubeconfig(cluster={"server": "http://127.0.0.1:8001"}), "server"),
        (kubeconfig(cluster={"server": f"https://me:{TOKEN}@127.0.0.1"}), "server"),
        (kubeconfig(cluster={"server": "https://127.0.0.1:port"}), "server"),
        (kubeconfig(cluster={"proxy-url": "socks5://127.0.0.1:1080"}), "proxy"),
        (kubeconfig(cluster={"certificate-authority-data": NOT_PEM}), "authority"),
        (kubeconfig(user={"client-certificate-data": NOT_PEM}), "client_certificate"),
        (kubeconfig(user={"token": ""}), "no_credentials"),
        (kubeconfig(user={"token": "REDACTED"}), "redacted"),
        (kubeconfig(user={"token": f"{TOKEN}\nmore"}), "token"),
        (kubeconfig(user={"token": [TOKEN]}), "shape"),
        (kubeconfig(**{"current-context": "other"}), "no_context"),
        (kubeconfig(users=[]), "missing_entry"),
        (f"token: {TOKEN}: [", "syntax"),
        (TOKEN, "shape"),
        ("", "shape"),
    ],
    ids=lambda value: value if value.isidentifier() else "",
)
def test_an_unusable_kubeconfig_is_refused_with_its_own_sentence(text, key):
    with pytest.raises(ClusterError) as caught:
        Kubeconfig(text)
    assert caught.value.message.key == f"kubeconfig.{key}"
    assert TOKEN not in caught.value.message.say(WORDING)


def test_the_way_an_editor_saved_it_is_forgiven():
    text = kubeconfig(cluster={"server": " https://127.0.0.1:6443/ "}, **{"current-context": ""})
    assert Kubeconfig("\ufeff\n" + text.replace("\n", "\r\n")).server == "https://127.0.0.1:6443"


def test_only_the_current_context_is_kept():
    users = [{"name": "other", "user": {"token": "elsewhere"}}, {"name": "u", "user": {"token": TOKEN}}]
    kept = Kubeconfig(kubeconfig(users=users)).minified()
    assert "elsewhere" not in kept
    assert Kubeconfig(kept).user.token == TOKEN


def test_a_context_that_is_not_used_may_run_a_plugin_and_is_dropped():
    users = [{"name": "other", "user": {"exec": {"command": "aws"}}}, {"name": "u", "user": {"token": TOKEN}}]
    assert "exec" not in Kubeconfig(kubeconfig(users=users)).minified()


def test_a_pasted_kubeconfig_may_keep_its_fence_and_is_told_of_tabs_and_no_break_spaces():
    assert Kubeconfig(f"```yaml\n---\n\ufeff{kubeconfig()}```\n").user.token == TOKEN
    for indent, key in (("\t", "bad_text.tab"), ("\u00a0" * 4, "bad_text.space")):
        with pytest.raises(ClusterError) as caught:
            Kubeconfig(kubeconfig().replace("    server", f"{indent}server"))
        assert (caught.value.message.key, caught.value.message.params) == (key, {"line": "3"})
