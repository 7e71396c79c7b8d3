"""docs/limits.md states what the code enforces, and a request past a limit is refused with its cause."""

import json
import re

import pytest

from app.accounts import throttle
from app.adapters import charts
from app.adapters.renderers import Program
from app.bindings.forms import MAX_EXTRA_VALUES, MAX_OTHER_REPOS
from app.drift.forms import MAX_CHOICES
from app.engine import workspace
from app.engine.sources import folders, graph, in_scope
from app.engine.stages.applicationset import generators
from app.engine.stages.helm import chart
from app.hand_changes import records
from app.operations import basis, durations, forms
from app.operations.recovery import retention
from app.platform import bounds, render_cache
from app.platform.settings import ASSETS
from app.web import factory
from app.yamltext import load

MB = 2**20
LIMITS = {
    "request size": factory.MAX_REQUEST_BYTES // MB,
    "maps and lists in a request": bounds.MAX_COLLECTIONS,
    "nesting in a request or object": bounds.MAX_DEPTH,
    "values in an object or patch": bounds.MAX_VALUES,
    "items in one list of an object or patch": bounds.MAX_ITEMS,
    "`copy` steps in a JSON patch": bounds.MAX_COPIES,
    "objects in a plan": forms.MAX_CHANGES,
    "choices in one request about drift": MAX_CHOICES,
    "a source's extra values, as JSON": MAX_EXTRA_VALUES,
    "time limit of a temporary change": durations.LONGEST.days,
    "age of a plan": basis.MAX_AGE.days,
    "[wrong passwords](sign-on.md#local-accounts) for one username from one address": throttle.MAX_FAILURES,
    "file size": workspace.MAX_FILE_BYTES // MB,
    "nesting in a file": load.MAX_DEPTH,
    "alias expansion in a file": load.MAX_ALIASED_VALUES,
    "files in a scope": in_scope.MAX_FILES,
    "plain YAML and JSON in a scope": folders.MAX_BYTES // MB,
    "further repos of a binding": MAX_OTHER_REPOS,
    "sources of a binding": graph.MAX_SOURCES,
    "declarations inside each other": graph.MAX_DEPTH,
    "Applications of one ApplicationSet": generators.MAX_APPLICATIONS,
    "render time": Program.seconds,
    "render memory": Program.memory // MB,
    "render output": Program.output // MB,
    "download from a chart repository": charts.index.MAX_REPLY_BYTES // MB,
    "a chart archive, unpacked": chart.MAX_UNPACKED // MB,
    "chart cache on a host": charts.MAX_CACHE_BYTES // MB,
    "render cache on a host": render_cache.MAX_BYTES // MB,
    "a [change made by hand](hand-changes.md)": records.KEPT_FOR.days,
    "Secret values in a plan": retention.KEEP_SECRETS.days,
    "other objects in a plan": retention.KEEP_OBJECTS.days,
}


def test_the_table_states_the_limits_that_the_code_has():
    rows = re.findall(r"^\| (.+?) \| ([\d,]+)", (ASSETS / "docs" / "limits.md").read_text(), re.M)
    assert {name: int(number.replace(",", "")) for name, number in rows} == LIMITS


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def json_patch(shop, *steps):
    return shop.update(list(steps), patch_type="json")


def deepening(shop):
    """Each step is within the limit, and adds below the one before."""
    steps = ({"op": "add", "path": "/a" * (90 * number + 1), "value": nested(90)} for number in range(30))
    return json_patch(shop, *steps)


def doubling(shop):
    return json_patch(shop, *({"op": "copy", "from": "/spec", "path": f"/spec/{n}"} for n in range(60)))


def env(shop, count):
    variables = [{"name": f"V{number}", "value": "x"} for number in range(count)]
    return shop.update({"spec": {"template": {"spec": {"containers": [{"name": "web", "env": variables}]}}}})


def test_a_plan_past_a_limit_is_refused_and_nothing_is_stored(shop):
    too_much = [
        ([shop.update(nested(bounds.MAX_DEPTH))], 422, "nests deeper"),
        ([deepening(shop)], 422, "100 levels"),
        ([doubling(shop)], 422, "copy at most"),
        ([env(shop, bounds.MAX_ITEMS + 1)], 422, "items in one list"),
        ([shop.create("ConfigMap", "big", data=dict.fromkeys(map(str, range(bounds.MAX_VALUES)), ""))], 422, "values"),
        ([shop.scale(3)] * (forms.MAX_CHANGES + 1), 422, "at most 200"),
        ([shop.update([[]] * bounds.MAX_COLLECTIONS)], 413, "too large"),
        ([shop.colour("x" * factory.MAX_REQUEST_BYTES)], 413, "too large"),
    ]
    for changes, status, cause in too_much:
        reply = shop.ask(*changes)
        assert (reply.status_code, cause in reply.json["detail"]) == (status, True), reply.json
    assert shop.admin.get("/operations").json["items"] == []


@pytest.mark.parametrize(
    "body",
    ["[" * 100_000, '{"cluster": 1e999}', '{"cluster": NaN}', '{"reason": "\\ud800"}'],
    ids=lambda body: body[:20],
)
def test_json_that_could_not_be_stored_is_refused(portal, body):
    reply = portal.api("admin").post("/operations", data=body)
    assert (reply.status_code, "not valid JSON" in reply.json["detail"]) == (422, True)


@pytest.mark.long
def test_a_plan_just_within_the_limits_is_made(shop):
    assert shop.plan(env(shop, bounds.MAX_ITEMS - 1))["status"] == "planned"
    assert shop.plan(shop.update(nested(bounds.MAX_DEPTH - 3)))["status"] == "invalid"
