"""Random data, and texts that say it in random styles. Shares no code with the editor."""

import json
import re

WORDS = ["web", "db", "shop-front", "500m", "1Gi", "a/b:1.4", "two words", "Iğdır", "🚀", "--flag=1", "it's", "x#y"]
AWKWARD = [
    *["on", "y", "No", "~", "null", "", "0420", "1e3", "1.10", "0x1F", "1_000", "12:30", "2024-01-01", "<<", "="],
    *[
        "a: b",
        "a #b",
        "*a",
        "&a",
        "!a",
        "- a",
        "? a",
        "[a]",
        "a,b",
        "{{ a }}",
        "%a",
        "@a",
        "|",
        "---",
        "a:",
        " a",
        "a ",
    ],
    *['say "hi"', "back\\slash", "tab\there", "bell\a", "cr\r\nlf", "line\u2028break", "no\u00a0break", "\n", " \n"],
]
LINES = ["[pool]", "size = 5", "", "# no comment", "  deeper", "k: v", "- item", "spaces  ", "\ttab", "one two three"]
KEYS = ["name", "image", "env", "spec", "a.b/c", "ports", "data", "on", "8080", "two words", "şehir", "x: y"]


def string(rng):
    kind = rng.random()
    if kind < 0.15:
        return "\n".join(rng.choices(LINES, k=rng.randint(1, 4))) + rng.choice(["", "\n", "\n", "\n\n"])
    if kind < 0.25:
        return " ".join(rng.choices(WORDS, k=5))
    return rng.choice(AWKWARD if kind < 0.5 else WORDS)


def scalar(rng):
    return string(rng) if rng.random() < 0.7 else rng.choice([0, 3, -7, 8080, 0.5, 1e-7, True, False, None])


def value(rng, depth=2):
    kind = rng.random()
    if depth == 0 or kind < 0.45:
        return scalar(rng)
    if kind < 0.7:
        return [value(rng, depth - 1) for _ in range(rng.randint(0, 3))]
    return {key: value(rng, depth - 1) for key in rng.sample(KEYS, rng.randint(0, 3))}


def file(rng):
    """A text, and the documents that it holds."""
    documents = [{key: value(rng, 3) for key in rng.sample(KEYS, 3)} for _ in range(rng.choice([1, 1, 2, 3]))]
    if rng.random() < 0.15:
        layout = rng.choice([{"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}])
        return _saved(rng, json.dumps(documents[0], **layout) + "\n"), documents[:1]
    writer = _Writer(rng)
    markers = [rng.choice(["", "---\n", "# head\n\n", "# head\n--- # first\n"])]
    markers += rng.choices(["---\n", "# foot\n\n---\n", "...\n---\n"], k=len(documents) - 1)
    text = "".join(marker + writer.block(data, 0) for marker, data in zip(markers, documents, strict=True))
    return _saved(rng, text, keep_newline=writer.ends_in_block), documents


def _saved(rng, text, keep_newline=False):
    if rng.random() < 0.2 and not keep_newline:
        text = text.removesuffix("\n")
    ends = rng.choice([["\n"], ["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
    return rng.choice(["", "", "", "\ufeff"]) + re.sub("\n", lambda _: rng.choice(ends), text)


class _Writer:
    def __init__(self, rng):
        self.rng = rng
        self.indent = rng.choice([2, 2, 3, 4])
        self.dash = rng.choice(["- ", "- ", "-   "])
        self.comments = 0
        self.ends_in_block = False

    def remark(self):
        self.comments += 1
        return f"# remark {self.comments}."

    def end(self):
        return self.rng.choice(["", "", "", "", " ", f" {self.remark()}", f"   {self.remark()}"]) + "\n"

    def block(self, data, column):
        """Without the first line's indent."""
        text = ""
        for key, item in data.items() if isinstance(data, dict) else ((None, item) for item in data):
            if text:
                gaps = ["", "", "", f"{' ' * column}{self.remark()}\n", "" if self.ends_in_block else "\n"]
                text += self.rng.choice(gaps) + " " * column
            text += self.item(item, column) if key is None else self.pair(key, item, column)
        return text

    def item(self, data, column):
        if not self.is_block(data):
            return self.dash.removesuffix(" ") + self.leaf(data, column)
        if self.rng.random() < 0.1:
            return "-" + self.end() + " " * (column + 2) + self.block(data, column + 2)
        return self.dash + self.block(data, column + len(self.dash))

    def pair(self, key, data, column):
        if not self.is_block(data):
            return f"{self.inline(key)}:{self.leaf(data, column)}"
        inner = column + (self.rng.choice([0, self.indent]) if isinstance(data, list) else self.indent)
        return f"{self.inline(key)}:{self.end()}{' ' * inner}{self.block(data, inner)}"

    def is_block(self, data):
        return isinstance(data, dict | list) and data and self.rng.random() < 0.75

    def leaf(self, data, column):
        margin = " " * (column + self.indent)
        self.ends_in_block = isinstance(data, str) and bool(re.fullmatch(r"(?s)[\w\[#-][ -~\n\t]*\n.*", data))
        if self.ends_in_block:
            return self.block_scalar(data, margin)
        if data is None and self.rng.random() < 0.5:
            return self.end()
        written = self.flow(data, margin) if isinstance(data, dict | list) else self.inline(data)
        if isinstance(data, str) and self.rng.random() < 0.4:
            written = re.sub(r"(?<=\w) (?=\w)", lambda _: self.rng.choice([" ", "\n" + margin]), written)
        return (self.end() + margin if self.rng.random() < 0.05 else " ") + written + self.end()

    def block_scalar(self, data, margin):
        chomping = "+" if data.endswith("\n\n") else "" if data.endswith("\n") else "-"
        lines = data.removesuffix("\n").split("\n")
        folded = all(line[:1].strip() for line in lines) and self.rng.random() < 0.5
        body = ("\n" if folded else "").join((margin + line if line else "") + "\n" for line in lines)
        return f" {'>' if folded else '|'}{chomping}{self.end()}{body}"

    def flow(self, data, margin):
        if not isinstance(data, dict | list):
            return self.inline(data)
        opening, closing = "{}" if isinstance(data, dict) else "[]"
        if isinstance(data, dict):
            entries = [f"{self.inline(key)}: {self.flow(item, margin + '  ')}" for key, item in data.items()]
        else:
            entries = [self.flow(item, margin + "  ") for item in data]
        if entries and self.rng.random() < 0.25:
            commas = [","] * (len(entries) - 1) + [self.rng.choice(["", ","])]
            lines = (f"{margin}  {entry}{comma}{self.end()}" for entry, comma in zip(entries, commas, strict=True))
            return opening + self.end() + "".join(lines) + margin + closing
        padding = self.rng.choice(["", " "])
        return opening + padding + self.rng.choice([", ", ", ", f",\n{margin}"]).join(entries) + padding + closing

    def inline(self, data):
        if not isinstance(data, str):
            return json.dumps(data).replace("1e-07", "1.0e-07")
        forms = [json.dumps(data).replace("\\ud83d\\ude80", "\\U0001F680")]
        if data.isprintable():
            forms.append("'" + data.replace("'", "''") + "'")
        if data and data not in ("on", "8080", "x: y") and set(data.split(" ")) <= {*WORDS, *KEYS, "two", "words"}:
            forms += [data] * 4
        return self.rng.choice(forms)
