"""Sweeps everything that Yeke shows or stores for a Secret's values, the private key and the cluster's token."""

import base64
import logging

from app.platform import db
from app.repos.models import Repo
from tests.support.clusters import whole_database
from tests.support.portal import html
from tests.support.shop import state

OLD, NEW, ADDED = "planted-old-value", "planted-new-value", "planted-added-value"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_no_page_reply_log_audit_row_or_commit_holds_a_secret(bound, caplog, capfd):
    caplog.set_level(logging.INFO)
    manifest = f"apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\ndata:\n  password: {encoded(OLD)}\n"
    bound.repo.commit({"apps/db.yaml": manifest})
    bound.deploy(manifest)
    pages, address = bound.portal.pages("admin"), f"api_version=v1&kind=Secret&namespace={bound.namespace}&name=db"
    shown = [pages.get(f"/clusters/{bound.cluster}/change/yaml?{address}").text]

    operations = [
        bound.run(bound.update({"stringData": {"password": NEW}}, "Secret", "db")),
        bound.run(bound.create("Secret", "other", stringData={"password": ADDED})),
        bound.plan(bound.update({"data": {"password": f"{ADDED}!"}}, "Secret", "db")),
        bound.plan(bound.update({"data": {"password": encoded(ADDED)}, "typo": 1}, "Secret", "db")),
    ]
    assert bound.live("Secret", "db")["data"] == {"password": encoded(NEW)}
    operations.append(bound.run(bound.delete("Secret", "db")))
    assert [state(operations[n]) for n in (0, 1, 4)] == [
        ("write_failed", "secret"),
        ("not_applicable", "secret"),
        ("reflected", None),
    ]
    assert [operations[n]["status"] for n in (2, 3)] == ["invalid", "invalid"]

    copied = [{"op": "copy", "from": "/data", "path": "/metadata/annotations"}]
    misspelt = bound.create("Secret", "third", stringdata={"password": ADDED})
    for change in (bound.update(copied, "Secret", "other", patch_type="json"), misspelt):
        shown.append(bound.ask(change, reflect=False).text)
    shown += [str(operations), *(pages.get(f"/operations/{operation['id']}").text for operation in operations)]
    for rule in bound.portal.app.url_map.iter_rules():
        if "GET" in rule.methods and all(name.endswith("_id") for name in rule.arguments):
            path = rule.build(dict.fromkeys(rule.arguments, 1))[1]
            shown.append((bound.admin.get(path[7:]) if path.startswith("/api/") else pages.get(path)).text)
    shown += [whole_database(), caplog.text, *capfd.readouterr(), bound.repo.git("log", "-1", "--format=%B").decode()]
    key_line = db.session.get_one(Repo, bound.repo_id).private_key.splitlines()[3]
    for hidden in (OLD, NEW, ADDED, *map(encoded, (OLD, NEW, ADDED)), key_line, bound.kube.token, bound.api.token):
        assert not [text[:200] for text in shown if hidden in text], hidden


def test_editing_a_secret_as_yaml_keeps_the_hidden_values(shop):
    shop.deploy({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "db"}, "stringData": {"password": OLD}})
    pages = shop.portal.pages("operator")
    path = f"/clusters/{shop.cluster}/change/yaml?api_version=v1&kind=Secret&namespace={shop.namespace}&name=db"
    original = html(pages.get(path)).select_one("[name=original]")["value"]
    pages.post(path, data={"original": original, "yaml": f"{original}stringData:\n  user: {NEW}\n"})
    shop.finish(shop.get({"id": 1}))
    assert shop.live("Secret", "db")["data"] == {"password": encoded(OLD), "user": encoded(NEW)}
