import pytest

from app.yamltext import insert_item, remove

# name: (before, index in the list `a`, value, after)
INSERTIONS = {
    "before blank lines and comments": ("a:\n- 1 # c\n\n# d\nb: 1\n", None, 2, "a:\n- 1 # c\n- 2\n\n# d\nb: 1\n"),
    "a comment stays above its item": ("a:\n  - 1\n  # c\n  - 3\n", 1, 2, "a:\n  - 1\n  - 2\n  # c\n  - 3\n"),
    "also above the first": ("a:\n  # c\n  - 1\n", 0, 0, "a:\n  - 0\n  # c\n  - 1\n"),
    "among equal items": ("a:\n- 1 # c\n- 1 # d\n", 1, 1, "a:\n- 1 # c\n- 1\n- 1 # d\n"),
    "in its neighbour's key order and quotes": (
        "a:\n-   name: p\n    value: 'q'\n",
        None,
        {"value": "s", "name": "r"},
        "a:\n-   name: p\n    value: 'q'\n-   name: r\n    value: 's'\n",
    ),
    "in braces as its neighbour": ("a:\n- {x: 1}\n", None, {"x": 2}, "a:\n- {x: 1}\n- {x: 2}\n"),
    "a missing list": ("z: 1\n", None, 1, "z: 1\na:\n  - 1\n"),
    "a null list": ("a: null # c\n", 0, 1, "a: # c\n  - 1\n"),
    "in brackets, quoted": ('a: ["p","q"]\n', None, "r", 'a: ["p","q","r"]\n'),
    "in brackets, first": ("a: [ 1 ]\n", 0, 0, "a: [ 0, 1 ]\n"),
    "one per line": ("a: [\n  1 # c\n]\n", None, 2, "a: [\n  1, # c\n  2\n]\n"),
    "with a trailing comma": ("a: [\n  1,\n]\n", None, 2, "a: [\n  1,\n  2,\n]\n"),
}


@pytest.mark.parametrize(("before", "index", "value", "after"), INSERTIONS.values(), ids=INSERTIONS)
def test_insert_item(before, index, value, after):
    assert insert_item(before, 0, ("a",), index, value) == after


# name: (before, path, after)
REMOVALS = {
    "the comments around stay": ("# c\na: 1 # own\n\n# d\nb: 2\n", ("a",), "# c\n\n# d\nb: 2\n"),
    "an item with its children": ("- x: 1\n  z: |\n    t\n# c\n- 2\n", (0,), "# c\n- 2\n"),
    "an item's first key": ("- x: 1 # own\n  z: 2\n", (0, "x"), "- z: 2\n"),
    "an item's first key, before a comment": ("- x: 1\n  # c\n  z: 2\n", (0, "x"), "  # c\n- z: 2\n"),
    "the only key": ("a: # c\n  x: 1\nb: 2\n", ("a", "x"), "a: {} # c\nb: 2\n"),
    "the only item": ("a:\n- 1\n# c\n", ("a", 0), "a: []\n# c\n"),
    "an item's only key": ("- x: 1\n", (0, "x"), "- {}\n"),
    "the last line, without a final newline": ("a: 1\r\nb: 2", ("b",), "a: 1"),
    "a block before it needs the final newline": ("a: |\n  x\nb: 2", ("b",), "a: |\n  x\n"),
    "with what a block before it would swallow": ("a: |\n  x\nb:\n  # own\n\n# c\n", ("b",), "a: |\n  x\n\n# c\n"),
    "a repeated key, everywhere": ("a: 1\nb: 2\na: 3\n", ("a",), "b: 2\n"),
    "first in brackets": ("[ 1, 2 ]", (0,), "[ 2 ]"),
    "in the middle of braces": ("{a: 1, b: 2, c: 3}", ("b",), "{a: 1, c: 3}"),
    "last in JSON": ('{\n  "a": 1,\n  "b": [\n    2\n  ]\n}\n', ("b",), '{\n  "a": 1\n}\n'),
    "last in brackets, after a comment": ("[\n  1, # c\n  2\n]", (1,), "[\n  1 # c\n]"),
}


@pytest.mark.parametrize(("before", "path", "after"), REMOVALS.values(), ids=REMOVALS)
def test_remove(before, path, after):
    assert remove(before, 0, path) == after
