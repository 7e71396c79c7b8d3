"""Makes a random edit to a text and judges it, by PyYAML's marks and not the editor's own."""

import copy
import json
import re

import yaml

from app import yamltext
from tests.yamltext import generate


def try_edit(rng, text):
    """Raises AssertionError if the edit is wrong or moves other bytes, and Refused if it is refused."""
    documents = yamltext.load_all(text)
    document = rng.choice([i for i, data in enumerate(documents) if paths(data)])
    edit = _Edit(rng, text, documents, document, rng.choice(paths(documents[document])))
    rng.choice([edit.replace, edit.replace, edit.add, edit.remove, edit.retouch, edit.rework])()


def is_editable(text):
    try:
        return any(map(paths, yamltext.load_all(text)))
    except yamltext.Unreadable:
        return False


def paths(data):
    children = data.items() if isinstance(data, dict) else enumerate(data) if isinstance(data, list) else ()
    return [(step, *rest) for step, child in children for rest in [(), *paths(child)]]


def _is_subsequence(short, long):
    rest = iter(long)
    return all(character in rest for character in short)


class _Edit:
    def __init__(self, rng, text, documents, document, path):
        self.rng, self.text, self.documents, self.document, self.path = rng, text, documents, document, path
        self.holder = documents[document]
        for step in path[:-1]:
            self.holder = self.holder[step]
        self.old = self.holder[path[-1]]

    def replace(self):
        self.check_around(self.set(generate.value(self.rng)))

    def rework(self):
        """Several changes at once, anywhere in one collection."""
        new = copy.deepcopy(self.old)
        for _ in range(3):
            if places := paths(new):
                *parents, step = self.rng.choice(places)
                holder = new
                for parent in parents:
                    holder = holder[parent]
                _mutate(self.rng, holder, step)
        self.check_around(self.set(new))

    def retouch(self):
        """One word changes, so one line does, and changing it back restores the bytes."""
        if type(self.old) is int and self.old > 0:
            new = self.old + 1
        elif isinstance(self.old, str) and (words := list(re.finditer(r"[a-z]{4,}", self.old))):
            end = self.rng.choice(words).end()
            new = self.old[:end] + "zq" + self.old[end:]
        else:
            return self.replace()
        edited = self.set(new)
        lines = zip(self.text.split("\n"), edited.split("\n"), strict=True)
        assert sum(a != b for a, b in lines) == 1
        assert yamltext.set_value(edited, self.document, self.path, self.old) == self.text
        return None

    def add(self):
        value, step = generate.value(self.rng), self.path[-1]
        if isinstance(step, int):
            step += self.rng.randint(0, 1)
            edited = yamltext.insert_item(self.text, self.document, self.path[:-1], step, value)
            self.holder.insert(step, value)
        else:
            step = self.rng.choice([key for key in (*generate.KEYS, "added-key") if key not in self.holder])
            edited = yamltext.set_value(self.text, self.document, (*self.path[:-1], step), value)
            self.holder[step] = value
        self.check_data(edited)
        assert _is_subsequence(self.text, edited)
        if self.text.endswith("\n"):
            assert yamltext.remove(edited, self.document, (*self.path[:-1], step)) == self.text

    def remove(self):
        edited = yamltext.remove(self.text, self.document, self.path)
        del self.holder[self.path[-1]]
        self.check_data(edited)
        if not self.holder:
            self.path, self.old = self.path[:-1], self.holder
            self.check_around(edited)
            return
        # A comma can go with it, and a dash can pass to the next line.
        start, end = _span(self.text, self.document, self.path)
        after = re.sub(r"\A[ \t,]*#.*", "", self.text[end:])
        assert _without_separators(edited).startswith(_without_separators(self.text[:start]))
        assert _without_separators(edited).endswith(_without_separators(after))
        assert len(set(edited.splitlines()) - set(self.text.splitlines())) <= 1

    def set(self, value):
        edited = yamltext.set_value(self.text, self.document, self.path, value)
        self.holder[self.path[-1]] = value
        self.check_data(edited)
        return edited

    def check_data(self, edited):
        assert json.dumps(yamltext.load_all(edited), sort_keys=True) == json.dumps(self.documents, sort_keys=True)
        assert edited.startswith("\ufeff") == self.text.startswith("\ufeff")
        assert "\r" in self.text or "\r" not in edited
        if "\r\n" in self.text and not re.search(r"(?<!\r)\n", self.text):
            assert not re.search(r"(?<!\r)\n", edited)

    def check_around(self, edited):
        """All is as it was before the node and after it, and so is the comment after a scalar."""
        start, end = _span(self.text, self.document, self.path)
        comment, after = re.match(r"(?s)([ \t]*(?:#[^\r\n]*)?)\r?\n?(.*)", self.text[end:]).groups()
        assert edited.startswith(self.text[:start].rstrip("- "))
        assert edited.endswith(after)
        assert isinstance(self.old, dict | list) or comment.lstrip() in edited[start:]


def _without_separators(text):
    return re.sub(r"[-,\s]", "", text)


def _mutate(rng, holder, step):
    verb = rng.choice(["set", "add", "remove"])
    if verb == "remove":
        del holder[step]
    elif verb == "add" and isinstance(holder, list):
        holder.insert(step, generate.value(rng))
    else:
        holder[step if verb == "set" else rng.choice(generate.KEYS)] = generate.value(rng)


def _span(text, document, path):
    """From the start of the key, or of the item, to the end of the value. Wider for a repeated key."""
    shift = int(text.startswith("\ufeff"))
    bare = text[shift:].replace("\\ud83d\\ude80", "x" * 12)
    try:
        node = list(yaml.compose_all(bare, yaml.CBaseLoader))[document]
    except yaml.YAMLError:  # it refuses some real files, such as those that define an anchor twice
        return shift, len(text)
    start = node.start_mark.index
    for step in path:
        if isinstance(step, int):
            before = _end(bare, node.value[step - 1]) if step else node.start_mark.index + bool(node.flow_style)
            start = re.compile(r"(?:[\s,]|#.*)*").match(bare, before).end()
            node = node.value[step]
        else:
            pairs = [(key, value) for key, value in node.value if key.value == step]
            start, node = pairs[0][0].start_mark.index, pairs[-1][1]
    return start + shift, max(start, _end(bare, node)) + shift


def _end(text, node):
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        *others, last = node.value[-1] if isinstance(node, yaml.MappingNode) else node.value
        # An alias has the marks of its anchor, which lie before its own place.
        if all(last is not other and last.start_mark.index >= other.start_mark.index for other in [node, *others]):
            return _end(text, last)
    return node.end_mark.index
