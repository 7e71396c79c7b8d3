import datetime

import pytest

from app.yamltext import EditRefused, edit, insert_item, remove, set_value
from app.yamltext.lines import Splice

TEXT = """\
base: &base
  size: 1
copy: *base
merged:
  <<: *base
  own: 1
overriding: {<<: *base, size: 2}
overridden: {size: 2, <<: *base}
holder:
  image: &image web
  free: 1
images: [*image]
tagged: !!map
  port: 80
secret: !vault abc
plain: 1
"""
REFUSED_PATHS = {
    ("base", "size"): "anchor",
    ("base", "new"): "anchor",
    ("copy",): "anchor",
    ("copy", "size"): "anchor",
    ("merged", "size"): "anchor",
    ("overridden", "size"): "anchor",
    ("holder", "image"): "anchor",
    ("images", 0): "anchor",
    ("tagged", "port"): "tag",
    ("secret",): "tag",
    ("plain", "child"): "unsupported",
    ("images", 5): "unsupported",
    ("images", -1): "unsupported",
    ("images", "key"): "unsupported",
    ("missing", 3): "unsupported",
}


def reason(function, *arguments):
    with pytest.raises(EditRefused) as caught:
        function(*arguments)
    return caught.value.reason


@pytest.mark.parametrize(("path", "expected"), REFUSED_PATHS.items(), ids=str)
def test_an_unsafe_path_is_refused_with_its_reason(path, expected):
    assert reason(set_value, TEXT, 0, path, 9) == expected


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        (("plain",), "plain: 1", "plain: 9"),
        (("merged", "own"), "own: 1", "own: 9"),
        (("merged", "new"), "own: 1", "own: 1\n  new: 9"),
        (("overriding", "size"), "size: 2}", "size: 9}"),
        (("holder", "free"), "free: 1", "free: 9"),
    ],
)
def test_anchors_and_tags_elsewhere_are_no_obstacle(path, old, new):
    assert set_value(TEXT, 0, path, 9) == TEXT.replace(old, new)


def test_a_collection_is_set_around_an_anchor_that_does_not_change():
    assert set_value(TEXT, 0, ("holder",), {"image": "web", "free": 9}) == TEXT.replace("free: 1", "free: 9")


def test_an_anchor_that_is_used_elsewhere_cannot_go():
    assert reason(remove, TEXT, 0, ("holder",)) == reason(set_value, TEXT, 0, ("holder",), 1) == "anchor"


def test_a_key_that_hides_a_merged_one_cannot_go():
    assert reason(remove, TEXT, 0, ("overriding", "size")) == "anchor"


def test_an_anchored_list_gains_no_item():
    assert reason(insert_item, "a: &a [1]\n", 0, ("a",), None, 2) == "anchor"


def test_a_key_after_a_unicode_line_separator_is_not_removed():
    assert reason(remove, "a: 1\x85b: 2\n", 0, ("b",)) == "unsupported"
    assert reason(set_value, "a: \x85b: 2\nc: 3", 0, (), {"d": 1}) == "unsupported"


def test_what_is_not_there_is_refused():
    assert reason(remove, TEXT, 0, ("missing",)) == "unsupported"
    assert reason(set_value, TEXT, 1, ("a",), 1) == "unsupported"
    assert reason(insert_item, TEXT, 0, ("plain",), None, 1) == "unsupported"
    assert reason(insert_item, TEXT, 0, ("images",), 2, 1) == "unsupported"


@pytest.mark.parametrize("value", [datetime.date(2024, 1, 1), {1: "a"}, [b"a"], "\ud800"], ids=ascii)
def test_a_value_that_is_not_json_is_refused(value):
    assert reason(set_value, "a: 1\n", 0, ("a",), value) == "unsupported"


def test_a_splice_that_changes_anything_else_is_refused(monkeypatch):
    monkeypatch.setattr(edit, "replace", lambda *_: [Splice(3, 9, "2\nb: 2")])
    assert reason(set_value, "a: 1\nb: 1\n", 0, ("a",), 2) == "unsupported"
