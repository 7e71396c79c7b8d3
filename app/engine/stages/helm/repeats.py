"""A value may add a key that the template prints already. Some readers then take the later one, and others fail."""

import yaml

from app.engine.stages.helm.release import parts_of
from app.yamltext.events import events


def adds_repeated_key(output: str, edited_output: str) -> bool:
    before, after = set(parts_of(output)), set(parts_of(edited_output))
    return sum(_repeats(text) for _, text in after - before) > sum(_repeats(text) for _, text in before - after)


def _repeats(text: str) -> int:
    count = 0
    children: list[list[object]] = [[]]  # of each open collection; a mapping's keys and values take turns
    for event in events(text):
        if isinstance(event, yaml.NodeEvent):
            children[-1].append(getattr(event, "value", None))
        if isinstance(event, yaml.CollectionStartEvent):
            children.append([])
        elif isinstance(event, yaml.CollectionEndEvent):
            keys = children.pop()[::2]
            count += len(keys) - len(set(keys)) if isinstance(event, yaml.MappingEndEvent) else 0
    return count
