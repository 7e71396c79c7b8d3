import pytest

from app import yamltext
from app.kube import Change, read_objects
from app.kube.value_types import wrong_values
from app.messages import Failure
from tests.support.shop import SETTINGS, WEB


@pytest.mark.parametrize(
    "text",
    [f"```yaml\n{WEB}```", f"\r\n```\r\n{WEB}```\r\n\r\n", f"---\n\ufeff{WEB}", f"# a\n\ufeff---\n{WEB}"],
    ids=["fence", "bare fence", "mark after dashes", "mark before dashes"],
)
def test_what_pasting_and_joining_leave_around_a_document_is_dropped(text):
    assert read_objects(text.encode()) == read_objects(WEB.encode())


@pytest.mark.parametrize(
    ("old", "new", "slip", "line"),
    [
        ("  replicas", "\treplicas", "tab", 7),
        ("  name: web\nspec", "\u00a0\u00a0name: web\nspec", "space", 5),  # this parses, as another key
        ("replicas: ", "replicas:\u00a0", "space", 7),
        ("value: calm", "value: \u00a0calm", "space", 19),
        ("- name: MODE", "-\u00a0name: MODE", "space", 18),
        ("# The storefront.", "Try this:\n```yaml", "fence", 2),
    ],
)
def test_a_slip_is_named_with_its_line(old, new, slip, line):
    with pytest.raises(Failure) as caught:
        read_objects(WEB.replace(old, new).encode())
    assert (caught.value.message.key, caught.value.message.params) == (f"bad_text.{slip}", {"line": str(line)})


def test_the_same_characters_within_a_value_are_kept():
    values = "  a: |\n    \u00a0Note:\u00a0x\n    ```\n    \ty\n  b: '\u00a0c'\n  c: 5\u00a0km\n"
    data = read_objects((SETTINGS + values).encode())[0]["data"]
    assert data == {"colour": "blue", "a": "\u00a0Note:\u00a0x\n```\n\ty\n", "b": "\u00a0c", "c": "5\u00a0km"}


def test_a_repos_file_gets_the_cause_too():
    with pytest.raises(yamltext.Unreadable, match="line 2: a tab is used as indent"):
        yamltext.load_all("a:\n\tb: 1\n")


@pytest.mark.parametrize(
    ("text", "old", "new", "wrong"),
    [
        (WEB, "replicas: 2", 'replicas: "5"', "int"),
        (WEB, "replicas: 2", "replicas: 5\n  paused: 'true'", "bool"),
        (WEB, "value: calm", "value: 5", "str"),
        (WEB, "env:", "resources: {limits: {memory: 512MB}}\n          env:", "quantity"),
        (SETTINGS, "blue", "true", "str"),
        (WEB, "env:", "resources: {limits: {cpu: 0.5}}\n          env:", None),
        (WEB, "replicas: 2", "replicas: ${COUNT}", None),
        (SETTINGS, "colour: blue", "replicas: '5'", None),
        (WEB.replace("apps/v1", "example.com/v1"), "replicas: 2", "replicas: many", None),
    ],
    ids=lambda value: "" if len(str(value)) > 30 else None,
)
def test_a_value_that_no_server_takes_is_found(text, old, new, wrong):
    before, after = read_objects(f"{text}---\n{text.replace(old, new)}".encode())
    for change in (Change(before, after), Change(None, after)):
        assert [said.key for said in wrong_values(change)] == ([f"wrong_value.{wrong}"] if wrong else [])
