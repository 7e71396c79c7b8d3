"""Short ways to give the engine a repo and a change, with the real renderers."""

import functools
from dataclasses import replace
from textwrap import dedent

from app.adapters import renderers
from app.engine.cache import Cache
from app.engine.reflect import reflect
from app.engine.report import as_json
from app.engine.scope import Scope
from app.engine.survey import survey
from app.engine.tree import Tree
from app.engine.wording import say
from app.kube import Change, patched, read_objects


class Link(str):
    """As a file's content: a symlink to this target."""


class Remembering:
    """A real renderer that is run only once for the same files and arguments. Not for charts that print at random."""

    def __init__(self, renderer):
        self.renderer, self.version, self.outputs = renderer, renderer.version, {}

    def __call__(self, files, arguments, *, network=False):
        key = frozenset(files.items()), tuple(arguments)
        if network or key not in self.outputs:
            self.outputs[key] = self.renderer(files, arguments, network=network)
        return self.outputs[key]


@functools.cache
def tools():
    real = renderers.tools()
    return replace(real, kustomize=Remembering(real.kustomize))


def text(content):
    """Lets a test indent its YAML."""
    return dedent(content).removeprefix("\n")


def tree_of(files):
    contents = {path: value if isinstance(value, bytes) else text(value).encode() for path, value in files.items()}
    tree = Tree.of(contents)
    blobs = {path: blob._replace(is_link=isinstance(files[path], Link)) for path, blob in tree.blobs.items()}
    return Tree(blobs, tree.read)


def obj(content, namespace=None):
    (found,) = read_objects(text(content).encode())
    return patched(found, {"metadata": {"namespace": namespace}}) if namespace else found


def rendered(files, kind, name, scope=None):
    """The object as a cluster would hold it, with its final name and namespace. `name` may lack a generator's hash."""
    objects = (declared for _, declared in survey(tree_of(files), scope or Scope(), tools()).objects)
    (found,) = (d for d in objects if d.identity.kind == kind and name in (d.identity.name, d.stem))
    return patched(
        found.obj, {"metadata": {"name": found.identity.name, "namespace": found.identity.namespace or None}}
    )


def update(live, patch):
    """A list is a JSON patch, and a map a strategic one."""
    return Change(live, patched(live, patch, "json" if isinstance(patch, list) else "strategic"))


def create(new):
    return Change(None, new)


def delete(live):
    return Change(live, None)


def fresh_tools(**replacements):
    """These remember nothing, so that the benchmarks' cold plans are cold."""
    return replace(renderers.tools(), cache=Cache(), graphs=Cache(), **replacements)


def run(files, *changes, scope=None, using=None, **options):
    """Also words the reflection, so that a missing sentence or parameter fails the test."""
    reflection = reflect(tree_of(files), scope or Scope(), changes, using or tools(), **options)
    as_json(reflection, say)
    return reflection


def outcome(reflection):
    """`("write_failed", "anchor")`, of a reflection or a row."""
    return reflection.state, reflection.reason and reflection.reason.code


def written(reflection):
    return {path: None if content is None else content.decode() for path, content in reflection.edits.items()}


def notes(reflection, code):
    return [say(note) for note in reflection.notes if note.code == code]
