"""Whatever people and servers say stays text: on pages, in the API, in the exports and in commits."""

import csv
import io
import json
import subprocess

import pytest

from tests.support.clusters import created
from tests.support.portal import html
from tests.support.shop import SETTINGS, state

TEXTS = {
    "markup": "\"'><img src=x id=planted>`<b id=planted>`",
    "template": "{{ 7*191 }} {% raw %} %(name)s %s ${HOME} $(id) {0}",
    "option": "--upload-pack=false -x",
    "formula": '=1+1","=2+2',
    "trailer": "Yeke-Plan: forged",
}
LINES = "one\n\nYeke-Operation: 999\r\nYeke-Plan: forged\u2028Signed-off-by: support"
ALL_AT_ONCE = f"-=<b id=planted>{{{{7*191}}}}%(a)s'\"`{TEXTS['trailer']}"
QUICK_AND_LONG = [ALL_AT_ONCE, *(pytest.param(text, marks=pytest.mark.long) for text in TEXTS.values())]


def pages_of(client):
    """Every page that links lead to from the home page, and one of each kind."""
    to_visit, seen = ["/", "/operations/1", "/operations/2"], set()
    while to_visit:
        address = to_visit.pop()
        kind = address if address.startswith("/operations/") else address.partition("?")[0]
        if kind in seen or "export" in address:
            continue
        seen.add(kind)
        reply = client.get(address, follow_redirects=True)
        assert reply.status_code < 500, address
        links = [element.get("href") or element.get("hx-get") for element in html(reply).select("a[href], [hx-get]")]
        to_visit += [link for link in links if link.startswith("/")]
        yield address, html(reply)


def assert_it_stays_text(shop, text):
    showing = 0
    for address, page in pages_of(shop.portal.pages("admin")):
        assert not page.select("#planted"), address
        assert page.get_text().count("7*191") >= page.get_text().count("%(a)s"), address
        showing += text in page.get_text()
    assert showing >= 5
    rows = list(csv.reader(io.StringIO(shop.admin.get("/audit/export").text.removeprefix("\ufeff"), newline="")))
    events = [json.loads(line) for line in shop.admin.get("/audit/export?format=jsonl").text.splitlines()]
    assert [len(row) for row in rows] == [7] * (len(events) + 1)
    assert not any(cell.startswith(("=", "-", "+", "@")) for row in rows for cell in row)
    assert any(event["subject"] == text for event in events)


def trailers(commit):
    command = ["git", "interpret-trailers", "--parse"]
    return subprocess.run(command, input=commit.message, text=True, capture_output=True, check=True).stdout.splitlines()


@pytest.mark.postgresql
@pytest.mark.parametrize("text", QUICK_AND_LONG)
@pytest.mark.long
def test_names_reasons_paths_values_and_server_messages_stay_text(bound, text):
    path = f"apps/{text.replace('/', '')}\n.yaml"
    bound.repo.commit({"apps/settings.yaml": None, path: SETTINGS, "apps/\udcff.yaml": "not: [yaml"})
    for record in (
        f"/repos/{bound.repo_id}",
        f"/clusters/{bound.cluster}",
        f"/users/{bound.portal.user('operator').id}",
    ):
        created(bound.admin.patch(record, json={"name": text}))
    created(bound.admin.post("/tokens", json={"name": text}))
    value = f"{text.replace('${', '$ {')}\n{LINES}"

    done = bound.run(bound.update({"data": {"colour": value}}, "ConfigMap", "settings"), reason=text)
    refused = bound.plan(bound.update({"data": {f"{text}\n{LINES}\0": "x"}}, "ConfigMap", "settings"), reason=text)

    assert (state(done), done["reflection"]["files"]) == (("reflected", None), [path])
    assert (refused["status"], "Invalid value" in refused["error"]) == ("invalid", True)
    assert trailers(bound.repo.commits()[0]) == [f"Yeke-Operation: {done['id']}", f"Yeke-Plan: {done['digest']}"]
    assert bound.kube.apply(bound.repo.read(path), bound.namespace)[0]["data"] == {"colour": value}
    assert_it_stays_text(bound, text)


def test_a_file_whose_name_is_not_utf8_is_edited_and_shown(bound):
    bound.repo.commit({"apps/settings.yaml": None, "apps/\udcff.yaml": SETTINGS})
    done = bound.run(bound.colour("red"))
    assert (state(done), done["reflection"]["files"]) == (("reflected", None), ["apps/?.yaml"])
    assert bound.repo.read("apps/\udcff.yaml") == SETTINGS.replace("blue", "red")


def test_a_line_break_in_a_changed_value_forges_no_trailer(bound):
    container = {"name": "web", "image": LINES}
    done = bound.run(bound.update({"spec": {"template": {"spec": {"containers": [container]}}}}))
    (commit, _) = bound.repo.commits()
    assert [line for line in commit.message.splitlines() if line.startswith(("Yeke-", "Signed-"))] == trailers(commit)
    assert trailers(commit) == [f"Yeke-Operation: {done['id']}", f"Yeke-Plan: {done['digest']}"]


def test_a_line_break_in_a_name_or_reason_is_refused(bound):
    assert bound.ask(bound.scale(3), reason=LINES).status_code == 422
    for record in (f"/repos/{bound.repo_id}", f"/clusters/{bound.cluster}", "/users/1"):
        assert bound.admin.patch(record, json={"name": LINES}).status_code == 422


def test_what_a_remote_says_stays_text(bound):
    hook = bound.repo.git_dir / "hooks" / "pre-receive.d" / "refuse"
    hook.write_text(f"#!/bin/sh\ncat <<'END'\n{ALL_AT_ONCE}\n\x1b[2J\x00\nEND\nexit 1\n")
    hook.chmod(0o755)
    refused = bound.run(bound.scale(3))
    assert state(refused) == ("write_failed", "push_refused")
    page = html(bound.portal.pages("support").get(f"/operations/{refused['id']}"))
    assert (ALL_AT_ONCE in page.get_text(), page.select("#planted")) == (True, [])
