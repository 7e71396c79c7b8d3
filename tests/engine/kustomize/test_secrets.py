"""Whatever feeds a Secret is hidden in the diff, as context too."""

import pytest

from tests.engine.kustomize.repos import K, changing, config_map, deployment, inline, patch_for, refusal, single
from tests.support.engine import delete, obj, outcome, rendered, run, update

SCALED = "replicas:\n  - {name: web, count: 3}\n"
SECRET = patch_for("db", "stringData:\n  password: x\n", "Secret", "v1")
LITERALS = (
    "secretGenerator:\n  - name: db\n    literals:\n      - password=hunter2  # was hunter1\n      # - old=hunter0\n"
)


@pytest.mark.parametrize(
    "settings",
    [
        LITERALS,
        "secretGenerator: [{name: db, literals: ['password=hunter2']}]\n",
        "secretGenerator:\n  - name: db\n    literals:\n      - |\n        key=a\n        hunter2\n",
        "patches:\n" + inline(SECRET.replace("db", "own").replace(": x", ": hunter2")),
        "patches:\n" + inline("- op: add\n  path: /stringData/a\n  value: hunter2\n") + "    target: {name: own}\n",
    ],
)
def test_context_lines_hide_it(settings):
    files = single(settings + SCALED, web=deployment(), own=SECRET.replace("db", "own"))
    reflection = run(files, changing(files, {"spec": {"replicas": 5}}))
    assert "********" in reflection.diff
    assert "hunter" not in reflection.diff
    assert b"hunter2" in reflection.edits[K]


def test_a_deleted_generator_shows_none_of_its_files():
    files = single(LITERALS + "    envs: [db.env]\n    files: [key.pem]\n") | {
        "db.env": "a=hunter3\n",
        "key.pem": "hunter4\n",
    }
    reflection = run(files, delete(rendered(files, "Secret", "db")))
    assert (outcome(reflection), reflection.files) == (("reflected", None), ["db.env", "key.pem", K])
    assert "hunter" not in reflection.diff
    assert "password=********" in reflection.diff


def test_a_deleted_patch_file_of_a_secret_shows_no_value():
    files = single("patches:\n  - path: p.yaml\n    target: {kind: Secret, name: db}\n", web=deployment(), db=SECRET)
    files["p.yaml"] = "- op: add\n  path: /stringData/a\n  value: hunter2\n"
    reflection = run(files, delete(rendered(files, "Secret", "db")))
    assert "p.yaml" in reflection.files
    assert "hunter" not in reflection.diff


def test_a_generated_secret_is_never_updated():
    files = single(LITERALS)
    assert refusal(files, changing(files, {"data": {"password": "eA=="}}, "db", "Secret")) == "secret"


def test_an_error_of_kustomize_does_not_quote_it():
    files = single("secretGenerator:\n  - name: db\n    literals: [password=hunter2, hunter3]\n")
    reflection = run(files, changing(single(), {"spec": {"replicas": 5}}))
    assert outcome(reflection) == ("write_failed", "render_failed")
    assert "hunter" not in repr(reflection)


@pytest.mark.parametrize("local", ["", "  annotations: {config.kubernetes.io/local-config: 'true'}\n"])
def test_a_value_that_a_replacement_copies_from_it_is_not_stored(local):
    copying = """
        replacements:
          - source: {kind: Secret, fieldPath: stringData.password}
            targets:
              - select: {kind: ConfigMap}
                fieldPaths: [data.login]
                options: {delimiter: ":", index: 1}
        """
    secret = SECRET.replace("stringData:", local + "stringData:").replace(": x", ": hunter2")
    files = single(copying, db=secret, flags=config_map("flags", "login: shop:x"))
    reflection = run(files, update(obj(config_map("flags", "login: a"), "default"), {"data": {"login": "b"}}))
    assert reflection.rows[0].replaced == {"data.login": "shop:********"}
    assert "hunter" not in repr(reflection)
