import codecs
import math
import subprocess
import sys

import pytest

from app.yamltext import Unreadable, decode, load_all, set_value
from app.yamltext.data import same

SCALARS = {
    **{"yes": True, "on": True, "y": True, "N": False, "Off": False, "tRue": "tRue", "~": None, "Null": None},
    **{"0644": 420, "0o644": 420, "0x1F": 31, "0b11": 3, "-012": -10, "089": 89, "1_000": 1000, "+1": 1},
    **{"1e3": 1000, "1.10": 1.1, ".5": 0.5, "1.0": 1, "-.inf": -math.inf, ".nan": math.nan, "1e999": "1e999"},
    **{"0b-1": -1, ".5_0": 0.5, "._5": "._5"},
    **{"12:30": "12:30", "2024-01-01": "2024-01-01", "1.2.3": "1.2.3", "500m": "500m", "=": "=", "'on'": "on"},
    **{"!!str 8080": "8080", "!!int '7'": 7, "!vault 7": "7", "!Ref [a]": ["a"], "9" * 5000: "9" * 5000},
}


@pytest.mark.parametrize(("written", "meant"), SCALARS.items(), ids=[written[:12] for written in SCALARS])
def test_scalars_are_typed_as_kubectl_types_them(written, meant):
    assert same(load_all(f"a: {written}\n"), [{"a": meant}])


TEXTS = {
    "keys are strings": ("80: a\non: b\n", [{"80": "a", "on": "b"}]),
    "empty documents count": ("a: 1\n---\n# gone\n---\nb: 2\n---\n", [{"a": 1}, None, {"b": 2}, None]),
    "only comments": ("# nothing\n", []),
    "the last of a repeated key": ("a: 1\na: 2\n", [{"a": 2}]),
    "own keys beat merged ones": ("- &a {x: 1, z: 1}\n- {<<: *a, x: 2}\n", [[{"x": 1, "z": 1}, {"x": 2, "z": 1}]]),
    "earlier merges beat later": ("<<: [{x: 1}, {x: 2}]\n", [{"x": 1}]),
    "a quoted merge key is a key": ('"<<": 1\n', [{"<<": 1}]),
    "an anchor defined twice": ("[&a 1, &a 2, *a]", [[1, 2, 2]]),
    "trailing tabs": ("a: 1\t\n\t\nb:\t\n  -\t\n\t# c\nd: |\n  x\t\n", [{"a": 1, "b": [None], "d": "x\t\n"}]),
    "byte order mark": ("\ufeffa: 1\r\n", [{"a": 1}]),
    "tab-indented JSON": ('{\n\t"a": [\n\t\t1e3, "on", null\n\t]\n}', [{"a": [1000, "on", None]}]),
    "JSON with a surrogate pair": ('{"a": "\\ud83d\\ude80 \\/"}', [{"a": "🚀 /"}]),
}


@pytest.mark.parametrize(("text", "documents"), TEXTS.values(), ids=TEXTS)
def test_loads(text, documents):
    assert same(load_all(text), documents)


def test_an_alias_loads_as_a_copy():
    [data] = load_all("a: &x [1]\nb: *x\n")
    data["a"].append(2)
    assert data["b"] == [1]


UNREADABLE = {
    "bad indent": ("a: 1\nb: 2\n  c: 3\n", 3),
    "a template": ("a: 1\nb: {{ .Values.b }}\n", 2),
    "an unknown alias": ("a: &x 1\n---\nb: *x\n", 3),
    "an alias inside its anchor": ("a: &x [*x]\n", 1),
    "a merged scalar": ("a: 1\n<<: 2\n", 2),
    "a control character": ("ğğğğ: 1\nb: \x00\nc: 1\nd: 1\n", 2),
}


@pytest.mark.parametrize(("text", "line"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_text_names_the_line(text, line):
    with pytest.raises(Unreadable) as caught:
        load_all(text)
    assert caught.value.line == line
    assert str(caught.value) == f"line {line}: {caught.value.problem}"


TOO_COMPLEX = {
    "brackets": "[" * 100_000,
    "JSON": '{"a":' * 500 + "1" + "}" * 500,
    "dashes": "- " * 100_000,
    "aliases": "- &a0 [x]\n" + "".join(f"- &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
    "depth through aliases": "- &a0 [x]\n" + "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(200)),
    "a long string aliased often": f"- &a {'x' * 100_000}\n" + "- *a\n" * 1000,
}


@pytest.mark.parametrize("text", TOO_COMPLEX.values(), ids=TOO_COMPLEX)
def test_nesting_and_aliases_are_limited(text):
    with pytest.raises(Unreadable, match=r"nest|aliases expand"):
        load_all(text)


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_an_edited_file_keeps_its_encoding(mark, encoding):
    text, found = decode(mark + "ş: 🚀\r\nb: 1\n".encode(encoding))
    assert set_value(text, 0, ("b",), 2).encode(found) == mark + "ş: 🚀\r\nb: 2\n".encode(encoding)


def test_other_encodings_are_unreadable():
    with pytest.raises(Unreadable, match=r"line 2: .*UTF-8"):
        decode("a: 1\nb: é\n".encode("latin-1"))


def test_importing_loads_no_other_library_than_the_parser():
    code = "import sys, app.yamltext; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"ruamel", "flask", "pydantic", "sqlalchemy"} & set(modules)
