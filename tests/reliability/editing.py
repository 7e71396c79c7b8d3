"""One random edit of any text at all, judged by its data. PyYAML is the second opinion wherever it reads the text."""

import yaml

from app import yamltext
from app.yamltext.data import same
from tests.yamltext import generate, trial


def edit_at_random(rng, text):
    """Raises Unreadable or Refused, or AssertionError for a wrong edit. False if the text has nothing to edit."""
    documents = yamltext.load_all(text)
    places = [(index, path) for index, data in enumerate(documents) for path in trial.paths(data)]
    if not places:
        return False
    index, path = rng.choice(places)
    edited, change = _edit(rng, text, index, path)
    assert same(yamltext.load_all(edited), _changed(documents, index, path, change)), edited
    if same(theirs := _by_pyyaml(text), documents):
        assert same(_by_pyyaml(edited), _changed(theirs, index, path, change)), edited
    return True


def _edit(rng, text, index, path):
    """The new text, and the same change as a function of the data."""
    value, verb = generate.value(rng), rng.choice(["set", "add", "remove"])
    if verb == "remove":
        return yamltext.remove(text, index, path), lambda holder: holder.pop(path[-1])
    if verb == "add" and isinstance(path[-1], int):
        return yamltext.insert_item(text, index, path[:-1], path[-1], value), lambda holder: holder.insert(
            path[-1], value
        )
    step = "added-key" if verb == "add" else path[-1]
    return yamltext.set_value(text, index, (*path[:-1], step), value), lambda holder: holder.__setitem__(step, value)


def _changed(documents, index, path, change):
    """In a copy without shared parts, so that an edit that reaches an alias too is seen as wrong."""
    documents = _unshared(documents)
    holder = documents[index]
    for step in path[:-1]:
        holder = holder[step]
    change(holder)
    return documents


def _unshared(data):
    if isinstance(data, dict):
        return {key: _unshared(value) for key, value in data.items()}
    return [_unshared(item) for item in data] if isinstance(data, list) else data


def _by_pyyaml(text):
    try:
        return list(yaml.load_all(text, yaml.CSafeLoader))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError):  # the others come from a tag that does not fit
        return None
