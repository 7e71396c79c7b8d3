"""The further changes that a shared input needs, as requests that a plan can take in."""

import json

import pytest

from app.kube import Change, applied, differences
from tests.support.charts import change, chart, container, deployment
from tests.support.engine import outcome, rendered, run, written

A, B = {"name": "A", "value": "a"}, {"name": "B", "value": "$(A)"}
FROM_FIELD = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
PROBE = {"httpGet": {"path": "/", "port": 80}}
CASES = {
    "the first env var": ("env", [], [A]),
    "an env var where order has meaning": ("env", [A, B], [A, {"name": "C", "value": "c"}, B]),
    "an env var goes": ("env", [A, B], [A]),
    "a value becomes a reference": ("env", [A], [FROM_FIELD]),
    "a reference becomes a value": ("env", [FROM_FIELD], [A]),
    "a probe comes": ("livenessProbe", {}, PROBE),
    "a probe goes": ("livenessProbe", PROBE, {}),
}


def sharing(key, value):
    block = f"{{{{- with .Values.{key} }}}}\n{key}: {{{{ toJson . }}}}\n{{{{- end }}}}"
    return chart(f"{key}: {json.dumps(value)}\n", deployment(block), deployment(block, name="api"))


@pytest.mark.parametrize("case", CASES)
def test_the_offered_change_makes_the_other_object_what_the_edit_renders(case):
    key, old, new = CASES[case]
    web, api = (
        Change(*(rendered(sharing(key, value), "Deployment", name) for value in (old, new))) for name in ("web", "api")
    )

    (also,) = run(sharing(key, old), web, with_offers=True).rows[0].also

    assert applied(api.before, differences(also.request["original"], also.request["edited"])) == api.after
    assert outcome(run(sharing(key, old), web, api)) == ("reflected", None)


def test_a_field_that_follows_another_is_not_also_set_by_itself():
    template = deployment(
        "resources: {{ toJson .Values.resources }}\nenv:\n  - {name: A, value: a}\n"
        "{{- with dig `limits` `memory` `` .Values.resources }}\n  - {name: HEAP, value: {{ upper . }}}\n{{- end }}\n"
        "{{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}"
    )
    files = chart("resources: {}\nextraEnv: []\n", template)
    both = container(resources={"limits": {"memory": "1Gi"}}, env=[{"name": "HEAP", "value": "1GI"}])

    assert written(change(files, both)) == {
        "chart/values.yaml": "resources:\n  limits:\n    memory: 1Gi\nextraEnv: []\n"
    }
