import pytest

from tests.engine.kustomize.repos import (
    IN_PROD,
    PROD,
    K,
    appended,
    changing,
    deployment,
    edits_for,
    inline,
    overlay,
    patch_for,
    single,
    swapped,
)
from tests.support.engine import notes, run

USER = deployment(more="envFrom:\n  - configMapRef: {name: settings}\n")


def generating(body, more=""):
    return single(f"{more}configMapGenerator:\n  - name: settings\n    {body}\n", web=USER)


def with_data(files, scope=None, name="settings", **data):
    return edits_for(files, {"data": data}, name, "ConfigMap", scope)


@pytest.mark.parametrize(
    ("literal", "value", "new_literal"),
    [
        ("A=1", "2", "A=2"),
        ('A="x y"', "z", 'A="z"'),
        ("A=1", '"q"', 'A=""q""'),
        ("'A=1'", "a: b", "'A=a: b'"),
        ("A=1", "", "A="),
    ],
)
def test_a_literal_keeps_its_quotes(literal, value, new_literal):
    files = generating(f"literals:\n      - {literal}\n      - AB=1x")
    assert with_data(files, A=value) == swapped(files, K, literal, new_literal)


def test_literals_come_and_go():
    files = generating("literals:\n      - A=1\n      - B=2")
    assert with_data(files, A=None, C="3") == swapped(files, K, "A=1\n      - B=2", "B=2\n      - C=3")


@pytest.mark.parametrize(
    ("content", "data", "new_content"),
    [
        ("\ufeffA=1\r\n# A=1\r\nB=2", {"A": "x=y"}, "\ufeffA=x=y\r\n# A=1\r\nB=2"),
        ("A=1\r\n\r\n# end\r\n", {"B": "2"}, "A=1\r\nB=2\r\n\r\n# end\r\n"),
        ("A=1\nB=2", {"B": None}, "A=1"),
        ("A=1\n  B=2\nC=3\n", {"B": None}, "A=1\nC=3\n"),
        ("# none yet\n", {"A": "1"}, "# none yet\nA=1\n"),
    ],
)
def test_an_env_file_changes_in_one_line(content, data, new_content):
    files = generating("envs: [a.env]") | {"a.env": content.encode()}
    assert with_data(files, **data) == {"a.env": new_content}


def test_a_value_of_several_lines_cannot_go_into_an_env_file():
    files = generating("envs: [a.env]") | {"a.env": "A=1\n"}
    patch = inline(patch_for("settings", "data:\n  A: |-\n    x\n    z\n", "ConfigMap", "v1"))
    assert with_data(files, A="x\nz") == appended(files, K, "patches:\n" + patch)


def test_files_come_change_and_go():
    files = generating("files:\n      - conf/a.ini\n      - b=conf/b.ini") | {"conf/a.ini": "a\n", "conf/b.ini": "b\n"}
    changed = with_data(files, b=None, **{"a.ini": "z\n", "c.ini": "c\nd\n"})
    listed = swapped(files, K, "b=conf/b.ini", "conf/c.ini")
    assert changed == listed | {"conf/a.ini": "z\n", "conf/b.ini": None, "conf/c.ini": "c\nd\n"}


def test_a_label_goes_into_the_options():
    files = generating("literals: [A=1]")
    changed = edits_for(files, {"metadata": {"labels": {"team": "a"}}}, "settings", "ConfigMap")
    assert changed == {K: files[K] + "    options:\n      labels:\n        team: a\n"}


def test_the_new_hash_is_listed_as_a_side_effect():
    files = generating("literals: [A=1]", "namePrefix: eu-\n")
    reflection = run(files, changing(files, {"data": {"A": "2"}}, "eu-settings", "ConfigMap"))
    assert ["new name eu-settings-" in note for note in notes(reflection, "side_effect")] == [True]


def test_a_key_of_the_base_goes_into_the_merging_generator():
    merging = "configMapGenerator:\n  - name: settings\n    behavior: merge\n    literals:\n      - B=3\n"
    files = overlay(merging, generating("literals: [A=1, B=2]"))
    assert with_data(files, IN_PROD, A="5") == {PROD: files[PROD] + "      - A=5\n"}
    assert with_data(files, IN_PROD, B="5") == swapped(files, PROD, "B=3", "B=5")
    assert with_data(files, IN_PROD, C="5") == {PROD: files[PROD] + "      - C=5\n"}


def test_without_a_merging_generator_the_overlay_gets_a_patch():
    files = overlay(base=generating("literals: [A=1, B=2]"))
    patch = inline(patch_for("settings", 'data:\n  A: "5"\n  B: null\n', "ConfigMap", "v1"))
    assert with_data(files, IN_PROD, A="5", B=None) == appended(files, PROD, "patches:\n" + patch)


def test_a_line_with_a_var_stays_unexpanded():
    variable = "vars:\n  - name: APP\n    objref: {apiVersion: apps/v1, kind: Deployment, name: web}\n"
    files = generating("files: [a.ini]", variable + "configurations: [c.yaml]\n")
    files |= {"a.ini": "app=$(APP)\nsize=1\n", "c.yaml": "varReference:\n  - {kind: ConfigMap, path: data}\n"}
    assert with_data(files, **{"a.ini": "app=web\nsize=2\n"}) == {"a.ini": "app=$(APP)\nsize=2\n"}
