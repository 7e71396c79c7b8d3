from pathlib import Path

import pytest

from app.engine.scope import Scope, SourceSettings
from app.engine.wording import say
from app.kube import Change, patched
from tests.support.engine import create, delete, notes, obj, outcome, run, update, written
from tests.support.manifests import WEB, config, in_container, manifest

DARK = {"data": {"theme": "dark"}}
SCALE = {"spec": {"replicas": 5}}
SCALER = "spec:\n  scaleTargetRef: {kind: Deployment, name: web}\n  maxReplicas: 6\n"


def encrypted(name):
    """Returns a file that `sops encrypt` 3.13.1 made, for a key that was thrown away."""
    return (Path(__file__).with_name("sops") / f"{name}.yaml").read_text()


def test_only_the_changed_characters_change():
    reflection = run({"any-name.YML": WEB, "flags.yaml": config()}, update(obj(WEB), SCALE))
    assert outcome(reflection) == ("reflected", None)
    assert written(reflection) == {"any-name.YML": WEB.replace("replicas: 2", "replicas: 5")}
    assert reflection.rows[0].replaced == {"spec.replicas": 2}
    assert [say(where) for where in reflection.rows[0].inputs] == ["the manifest in any-name.YML"]


@pytest.mark.parametrize(
    ("declared", "expected"),
    [("port: 80", "port: 81, targetPort: 80"), ("targetPort: 80, port: 80", "targetPort: 80, port: 81")],
)
def test_a_target_port_stays_where_it_is_when_the_port_that_it_defaulted_to_changes(declared, expected):
    def service(port):
        return manifest("Service", "a", body=f"spec: {{ports: [{{{port}}}]}}")

    change = update(
        obj(service("port: 80, targetPort: 80")), [{"op": "replace", "path": "/spec/ports/0/port", "value": 81}]
    )

    assert written(run({"a.yaml": service(declared)}, change)) == {"a.yaml": service(expected)}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_keeps_its_encoding_and_line_ends(encoding):
    saved = config().replace("\n", "\r\n")
    reflection = run({"a.yaml": saved.encode(encoding)}, update(obj(config()), DARK))
    assert reflection.edits == {"a.yaml": saved.replace("light", "dark").encode(encoding)}


def test_drift_defaults_and_sidecars_stay_out():
    live = patched(
        obj(WEB), in_container(image="mirror/web:1", imagePullPolicy="Always", args=["--a=1", "--b=2", "-v"])
    )
    live["spec"]["template"]["spec"]["containers"].insert(0, {"name": "proxy", "image": "proxy:1"})
    change = update(live, in_container(args=["--a=3", "--b=2", "-v"], env=[{"name": "LEVEL", "value": "warn"}]))
    assert written(run({"a.yaml": WEB}, change)) == {"a.yaml": WEB.replace("--a=1", "--a=3").replace("info", "warn")}


def test_a_container_copied_from_a_cluster_loses_its_defaults():
    served = {"terminationMessagePath": "/dev/termination-log", "imagePullPolicy": "IfNotPresent", "resources": {}}
    reflection = run({"a.yaml": WEB}, update(obj(WEB), in_container("side", image="side:1", **served)))
    assert written(reflection) == {"a.yaml": WEB + "        - name: side\n          image: side:1\n"}


def test_an_equal_quantity_keeps_the_repos_spelling():
    live = patched(obj(WEB), in_container(resources={"limits": {"cpu": "1"}}))
    reflection = run({"a.yaml": WEB}, update(live, in_container(resources={"limits": {"cpu": "500m"}})))
    assert (outcome(reflection), reflection.edits, reflection.notes) == (("reflected", "already_in_repo"), {}, [])


def test_a_third_value_is_overwritten_with_a_warning():
    reflection = run({"a.yaml": config(theme="sepia")}, update(obj(config()), DARK))
    assert written(reflection) == {"a.yaml": config(theme="dark")}
    assert '"sepia" for data.theme' in notes(reflection, "conflicting_declaration")[0]


def test_a_variable_that_only_the_cluster_had_is_added_with_a_warning():
    live = patched(obj(WEB), in_container(env=[{"name": "EXTRA", "value": "a"}]))
    reflection = run({"a.yaml": WEB}, update(live, in_container(env=[{"name": "EXTRA", "value": "b"}])))
    assert "- name: EXTRA\n              value: b\n" in written(reflection)["a.yaml"]
    assert "Only the cluster has" in notes(reflection, "conflicting_declaration")[0]
    assert run({"a.yaml": WEB.replace("replicas: 2", "")}, update(obj(WEB), SCALE)).notes == []


def test_part_of_an_injected_container_is_not_written():
    live = patched(obj(WEB), in_container("proxy", image="proxy:1", args=["x"]))
    reflection = run({"a.yaml": WEB}, update(live, in_container("proxy", image="proxy:2")))
    assert outcome(reflection) == ("write_failed", "render_mismatch")
    assert "containers[proxy]" in say(reflection.reason)


def test_a_value_is_not_written_beside_a_value_from():
    declared = WEB.replace("value: info", "valueFrom: {fieldRef: {fieldPath: metadata.name}}")
    change = update(obj(WEB), in_container(env=[{"name": "LEVEL", "value": "warn"}]))
    assert outcome(run({"a.yaml": declared}, change)) == ("write_failed", "render_mismatch")


@pytest.mark.parametrize(
    ("patch", "reason"),
    [
        ({"maxReplicas": 9}, None),
        ({"minReplicas": 2}, None),
        ({"behavior": {"a": 1}}, "render_mismatch"),
        ({"metrics": None}, "render_mismatch"),
    ],
)
def test_a_change_must_hold_in_the_declared_version(patch, reason):
    declared, live = (manifest("HorizontalPodAutoscaler", "web", body=SCALER, api=f"autoscaling/v{n}") for n in (1, 2))
    change = update(obj(live + "  metrics: [{type: Resource}]"), {"spec": patch})
    assert outcome(run({"a.yaml": declared}, change))[1] == reason


@pytest.mark.parametrize(
    ("old", "new", "patch"),
    [
        ("replicas: 2", "replicas: ${COUNT}", SCALE),
        ("[--a=1,", '["--a=${A}",', in_container(args=["--a=2", "--b=2"])),
        ("[--a=1, --b=2]", "${ARGS}", in_container(args=["--a=1"])),
        ("name: REGION", "name: ${NAME}", in_container(env=[{"name": "REGION", "$patch": "delete"}])),
        ("limits:\n              cpu: 0.5", "${SIZE}", in_container(resources={"limits": {"cpu": None}})),
        ("namespace: shop", "namespace: ${SITE}", SCALE),
    ],
)
def test_a_placeholder_is_never_overwritten_or_overlooked(old, new, patch):
    assert old in WEB
    assert outcome(run({"a.yaml": WEB.replace(old, new)}, update(obj(WEB), patch))) == ("write_failed", "placeholder")


def test_a_shell_variable_that_reaches_the_cluster_is_no_placeholder():
    declared = config(theme="${HOME}/a")
    assert written(run({"a.yaml": declared}, update(obj(declared), DARK))) == {"a.yaml": config(theme="dark")}


@pytest.mark.parametrize(
    ("declared", "reason"),
    [
        (config(theme="&t light"), "anchor"),
        (config().replace("data:", "data: !!map"), "tag"),
        pytest.param(encrypted("config-map-data"), "encrypted", id="another key is encrypted"),
    ],
)
def test_unsafe_places_are_refused(declared, reason):
    reflection = run({"a.yaml": declared}, update(obj(config()), DARK))
    assert (outcome(reflection), reflection.edits) == (("write_failed", reason), {})


def test_a_secret_whose_name_is_encrypted_is_not_called_undeclared():
    files = {"a.yaml": encrypted("secret")}
    assert outcome(run(files, delete(obj(manifest("Secret", "login"))))) == ("write_failed", "encrypted")
    assert outcome(run(files, delete(obj(config())))) == ("no_counterpart", "not_declared")


def test_any_object_may_be_the_encrypted_one_that_has_its_keys():
    files = {"a.yaml": encrypted("config-map")}
    assert outcome(run(files, update(obj(config()), DARK))) == ("write_failed", "encrypted")
    assert outcome(run(files, delete(obj(WEB)))) == ("no_counterpart", "not_declared")


def test_a_declaration_without_a_namespace_lives_in_its_sources_default():
    files, change = {"apps/web/a.yaml": config(namespace=None)}, update(obj(config()), DARK)
    missed = run(files, change)
    assert outcome(missed) == ("no_counterpart", "not_declared")
    assert "default namespace of the source apps/web" in say(missed.reason)
    assert run(files, change, scope=Scope(sources=(SourceSettings("apps", namespace="shop"),))).files == list(files)
    assert notes(run(files, create(obj(config()))), "conflicting_declaration")


def test_a_cluster_scoped_custom_object_is_found():
    declared = manifest("Tenant", "blue", None, "spec: {size: 1}\n", api="example.com/v1")
    assert run({"a.yaml": declared}, update(obj(declared), {"spec": {"size": 2}})).files == ["a.yaml"]


def test_two_declarations_are_ambiguous_until_one_is_excluded():
    files, change = {"a.yaml": config(), "old/a.yaml": config()}, update(obj(config()), DARK)
    assert outcome(run(files, change)) == ("write_failed", "ambiguous")
    assert run(files, change, scope=Scope(sources=(SourceSettings("old", exclude=True),))).files == ["a.yaml"]


def test_changes_to_one_file_build_on_each_other():
    a, b, c = (config(name) for name in "abc")
    reflection = run({"all.yaml": f"{a}---\n{b}---\n{c}"}, delete(obj(b)), update(obj(c), DARK), update(obj(a), DARK))
    assert written(reflection) == {"all.yaml": f"{a}---\n{c}".replace("light", "dark")}


def test_a_list_goes_with_its_last_item():
    items = "".join(f"- {{apiVersion: v1, kind: Service, metadata: {{name: {name}}}}}\n" for name in "ab")
    files = {"all.yaml": "apiVersion: v1\nkind: List\nitems:\n" + items}
    a, b = (delete(obj(manifest("Service", name, "default"))) for name in "ab")
    assert written(run(files, a)) == {"all.yaml": "apiVersion: v1\nkind: List\nitems:\n" + items.splitlines(True)[1]}
    assert written(run(files, a, b)) == {"all.yaml": None}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("{a: 1}", "{a: 1, args: []}", "render_mismatch"),
        ("{a: 1, args: []}", "{a: 1}", "render_mismatch"),
        ("{a: 1, b: 2}", "{a: 1, b: null}", "render_mismatch"),
        ("{args: [x]}", "{args: []}", None),
        ("{a: 1, args: []}", "{a: 2, args: []}", None),
    ],
)
def test_a_blank_that_undoes_a_charts_default_is_never_taken_for_nothing(old, new, reason):
    declared, after = (manifest("HelmRelease", "r", body=f"spec: {{values: {v}}}", api="a.io/v1") for v in (old, new))
    assert outcome(run({"a.yaml": declared}, Change(obj(declared), obj(after))))[1] == reason
