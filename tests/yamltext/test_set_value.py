import pytest

from app.yamltext import set_value

# name: (before, value for the key `a`, after)
SCALARS = {
    "spacing and comment stay": ("a:   2   # why\n", 12, "a:   12   # why\n"),
    "an equal value is not rewritten": ("a: 0x10\n", 16, "a: 0x10\n"),
    "true is not 1": ("a: 1\n", True, "a: true\n"),
    "single quotes stay": ("a: 'it''s'\n", "it's so", "a: 'it''s so'\n"),
    "double quotes and escapes stay": ('a: "caf\\u00e9 old"\n', "café new", 'a: "caf\\u00e9 new"\n'),
    "a number loses the quotes": ('a: "2"\n', 3, "a: 3\n"),
    "needed quotes follow the neighbours": ("z: '1'\na: x\n", "on", "z: '1'\na: 'on'\n"),
    "single quotes cannot hold a line break": ("a: 'x'\n", "x\ny", 'a: "x\\ny"\n'),
    "octal stays octal": ("a: 0644\n", 256, "a: 0400\n"),
    "a boolean keeps its spelling": ("a: True\n", False, "a: False\n"),
    "a small float is a float to all": ("a: 1\n", 1e-07, "a: 1.0e-07\n"),
    "an empty value": ("a: # why\nb: 1\n", "x", "a: x # why\nb: 1\n"),
    "a value on the next line": ("a:\n  old # why\n", "new", "a:\n  new # why\n"),
    "a wrapped plain string": ("a: one two\n  three four\n", "one 2 three four", "a: one 2\n  three four\n"),
    "a wrapped plain string needs quotes": ("a: one\n  two\n", "one: two", 'a: "one: two"\n'),
    "a wrapped quoted string": ('a: "x=1\\n\\\n  y=2\\n"\n', "x=1\ny=3\n", 'a: "x=1\\n\\\n  y=3\\n"\n'),
    "the last of a repeated key": ("a: 1\na: 2\n", 3, "a: 1\na: 3\n"),
    "BOM, CRLF, emoji, no final newline": ("\ufeffş: 🚀\r\na: 1", 2, "\ufeffş: 🚀\r\na: 2"),
    "tabs stay": ("z: 1\t\n\t\na: 1\t# why\n", 2, "z: 1\t\n\t\na: 2\t# why\n"),
    "a comma in brackets": ("{a: x}\n", "x,y", '{a: "x,y"}\n'),
    "a key without a value in brackets": ("{a, b: 1}\n", 2, "{a: 2, b: 1}\n"),
}
BLOCK_SCALARS = {
    "one line changes": ("a: | # c\n    x\n  \n    y\n\nb: 1\n", "x\n\nz\n", "a: | # c\n    x\n  \n    z\n\nb: 1\n"),
    "lines come and go": ("a: |\n  x\n  y\n", "w\nx\n", "a: |\n  w\n  x\n"),
    "mixed line ends stay": ("a: |\r\n  x\n  y\r\n  z\n", "1\ny\n3\n", "a: |\r\n  1\n  y\r\n  3\n"),
    "chomping follows the value": ("a: |\n  x\n", "x", "a: |-\n  x\n"),
    "kept blank lines": ("a: |+\n  x\n\nb: 1\n", "y\n\n\n", "a: |+\n  y\n\n\nb: 1\n"),
    "a leading space needs an indicator": ("a: |\n  x\n", " x\n", "a: |2\n   x\n"),
    "a folded block keeps its wrapping": ("a: >\n  one two\n  three\n", "one 2 three\n", "a: >\n  one 2\n  three\n"),
    "a folded block gains a line": ("a: >-\n  one\n", "one\ntwo\n", "a: >\n  one\n\n  two\n"),
    "at the end, without a final newline": ("a: |\n  x", "y", "a: |\n  y"),
    "it becomes a number": ("a: | # c\n  x\nb: 1\n", 1, "a: 1 # c\nb: 1\n"),
    "it cannot hold a carriage return": ("a: |\n  x\n", "x\r\n", 'a: "x\\r\\n"\n'),
    "several lines become a block": ("a: x # c\nb: 1\n", "x\ny\n", "a: | # c\n  x\n  y\nb: 1\n"),
    "not if it starts with a tab": ("a: x\n", "\tx\n", 'a: "\\tx\\n"\n'),
    "unless it would swallow a comment": ("a: x\n  # c\n", "x\ny\n", 'a: "x\\ny\\n"\n  # c\n'),
}
COLLECTIONS = {
    "empty gains children": ("a: # c\nb: 1\n", {"x": 1}, "a: # c\n  x: 1\nb: 1\n"),
    "null gains children": ("a: ~\n", [1], "a:\n  - 1\n"),
    "braces gain children": ("a: {} # c\n  # x: 0\n", {"x": 1}, "a: # c\n  x: 1\n  # x: 0\n"),
    "a flush list as elsewhere": ("a: []\nb:\n- 1\n", [{"x": 1, "z": 2}], "a:\n- x: 1\n  z: 2\nb:\n- 1\n"),
    "four spaces as elsewhere": ("z:\n    x: 1\n", {"x": [1]}, "z:\n    x: 1\na:\n    x:\n        - 1\n"),
    "a new key before comments": ("z: 1 # c\n\n# end\n", 2, "z: 1 # c\na: 2\n\n# end\n"),
    "a new key without a final newline": ("z: 1\r\nx: 1", 2, "z: 1\r\nx: 1\r\na: 2"),
    "a new key after an unterminated block": ("z: |\n  x", 2, "z: |-\n  x\na: 2"),
    "a new key after kept blank lines": ("z: |+\n  x\n\n", 2, "z: |+\n  x\n\na: 2\n"),
    "a new string is quoted as all others": ('z: "x"\n', "w", 'z: "x"\na: "w"\n'),
    "but not as one that had to be": ('z: "80"\n', "w", 'z: "80"\na: w\n'),
    "an empty file": ("", 1, "a: 1\n"),
    "a file of comments": ("# c\n", 1, "# c\na: 1\n"),
    "an empty document": ("---\n# c\n...\n", 1, "---\n# c\na: 1\n...\n"),
    "an empty values file": ("# c\n{}\n", {"x": 1}, "# c\na:\n  x: 1\n"),
    "emptied": ("a: # c\n  x: 1\nb: 1\n", {}, "a: {} # c\nb: 1\n"),
    "only differences": ("a:\n  x: 'k' # c\n  w: 1\n", {"v": 2, "x": "k"}, "a:\n  x: 'k' # c\n  v: 2\n"),
    "items are paired by their first key": (
        "a:\n- id: p # 1\n  v: 1\n- id: q # 2\n  v: 2\n",
        [{"id": "q", "v": 3}],
        "a:\n- id: q # 2\n  v: 3\n",
    ),
    "brackets stay brackets": ("a: [x, z]\n", ["w", "v", "u"], "a: [w, v, u]\n"),
    "padded braces": ("a: { x: 1 }\n", {"x": 1, "z": {"w": 2}}, "a: { x: 1, z: { w: 2 } }\n"),
    "pretty JSON": ('{\n\t"z": 1\n}\n', {"x": ["w"]}, '{\n\t"z": 1,\n\t"a": {\n\t\t"x": [\n\t\t\t"w"\n\t\t]\n\t}\n}\n'),
    "pretty JSON, empty": ('{\n  "a": {}\n}', {"x": "w"}, '{\n  "a": {\n    "x": "w"\n  }\n}'),
    "compact JSON": ('{"z":1}', {"x": [1, "p\nq"]}, '{"z":1,"a":{"x":[1,"p\\nq"]}}'),
}
CASES = SCALARS | BLOCK_SCALARS | COLLECTIONS


@pytest.mark.parametrize(("before", "value", "after"), CASES.values(), ids=CASES)
def test_only_the_changed_characters_change(before, value, after):
    assert set_value(before, 0, ("a",), value) == after


@pytest.mark.parametrize(
    "string",
    [
        "on",
        "y",
        "null",
        "",
        "0420",
        "089",
        "1e3",
        "48213e7",
        "1e999",
        "1.10",
        "12:30",
        "2024-01-01",
        "*a",
        "a: b",
        "a #b",
    ],
)
def test_a_string_that_would_be_read_as_something_else_is_quoted(string):
    assert set_value("a: x\n", 0, ("a",), string) == f'a: "{string}"\n'
    assert set_value("a: x\n", 0, (string,), "x") == f'a: x\n"{string}": x\n'


@pytest.mark.parametrize("string", ["500m", "1.2.3", "--flag=1", "host:5000/web:1.10", "a#b", "Iğdır 🚀"])
def test_other_strings_stay_plain(string):
    assert set_value("a: x\n", 0, ("a",), string) == f"a: {string}\n"


def test_missing_parents_are_added():
    assert set_value("a:\n  z: 1\n", 0, ("a", "b.c", 0, "d"), 1) == "a:\n  z: 1\n  b.c:\n    - d: 1\n"


def test_a_document_without_habits_follows_the_others():
    assert set_value("a:\r\n- 1\r\n---\r\nb: 1", 1, ("c",), [1]) == "a:\r\n- 1\r\n---\r\nb: 1\r\nc:\r\n- 1"
