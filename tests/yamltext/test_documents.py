import pytest

from app.yamltext import EditRefused, append_document, dump, remove_document

REMOVALS = {
    "the first": ("---\na: 1\n---\nb: 2\n", 0, "---\nb: 2\n"),
    "the first, which has no marker": ("# own\na: 1\n---\nb: 2\n", 0, "---\nb: 2\n"),
    "a header above the marker stays": ("# licence\n---\na: 1\n---\nb: 2\n", 0, "# licence\n---\nb: 2\n"),
    "a header above a blank line stays": ("# licence\n\n# own\na: 1\n---\nb: 2\n", 0, "# licence\n\n---\nb: 2\n"),
    "in the middle": ("a: 1\n--- # own\nb: 2\n...\n---\nc: 3\n", 1, "a: 1\n---\nc: 3\n"),
    "the last, without a final newline": ("a: 1\r\n---\r\nb: 2", 1, "a: 1"),
    "the only one": ("---\na: 1\n", 0, ""),
    "the byte order mark stays": ("\ufeffa: 1\n---\nb: 2\n", 0, "\ufeff---\nb: 2\n"),
}


@pytest.mark.parametrize(("before", "document", "after"), REMOVALS.values(), ids=REMOVALS)
def test_remove_document(before, document, after):
    assert remove_document(before, document) == after


ADDITIONS = {
    "in the file's style": ("a:\r\n- 1\r\n", "a:\r\n- 1\r\n---\r\nb:\r\n- 2\r\n"),
    "without a final newline": ("a: 1", "a: 1\n---\nb:\n  - 2"),
    "after a closing marker": ("a: 1\n---\n", "a: 1\n---\nb:\n  - 2\n"),
    "to a file of comments": ("# c\n", "# c\nb:\n  - 2\n"),
}


@pytest.mark.parametrize(("before", "after"), ADDITIONS.values(), ids=ADDITIONS)
def test_append_document(before, after):
    assert append_document(before, {"b": [2]}) == after


def test_a_json_file_takes_no_second_document():
    with pytest.raises(EditRefused):
        append_document('{"a": 1}\n', {"b": 2})


DUMPS = {
    "by default": ("", 'a:\n  b:\n    - "on"\n'),
    "like a template": ("a: {{ b }}\n", 'a:\n  b:\n    - "on"\n'),
    "marker, indents and quotes": ("# c\n---\nx:\n    z:\n    - '1'\n", "---\na:\n    b:\n    - 'on'\n"),
    "line ends, but no byte order mark": ("\ufeffx: 1\r\n", 'a:\r\n  b:\r\n    - "on"\r\n'),
    "pretty JSON": ('{\n "x": 1\n}', '{\n "a": {\n  "b": [\n   "on"\n  ]\n }\n}\n'),
    "compact JSON": ('{"x":1}', '{"a":{"b":["on"]}}\n'),
}


@pytest.mark.parametrize(("like", "text"), DUMPS.values(), ids=DUMPS)
def test_dump(like, text):
    assert dump({"a": {"b": ["on"]}}, like) == text
