"""Small repos, and a check that an edit is exact to the byte and was found at the first try."""

from app.engine.scope import Scope
from app.engine.survey import survey
from app.engine.wording import say
from tests.support.engine import fresh_tools, outcome, rendered, run, text, tools, tree_of, update, written

K = "kustomization.yaml"
PROD = "prod/kustomization.yaml"
IN_PROD = Scope("prod")
CONTAINER = "/spec/template/spec/containers/0"


def deployment(name="web", image=None, more=""):
    """`more` continues the container."""
    return text(f"""
        apiVersion: apps/v1
        kind: Deployment
        metadata:
          name: {name}
        spec:
          replicas: 2
          template:
            spec:
              containers:
                - name: app
                  image: {image or f"shop/{name}:v1"}
        """) + indented(more, 10)


def config_map(name, data="level: warn"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n"


def patch_for(name, body, kind="Deployment", version="apps/v1"):
    return f"apiVersion: {version}\nkind: {kind}\nmetadata:\n  name: {name}\n" + text(body)


def container_patch(name, more):
    return patch_for(name, "spec:\n  template:\n    spec:\n      containers:\n        - name: app\n") + indented(
        more, 10
    )


def indented(content, width):
    return "".join(" " * width + line for line in text(content).splitlines(keepends=True))


def inline(patch):
    return "  - patch: |-\n" + indented(patch, 6)


ENV = "env:\n  - name: LEVEL\n    value: info\n  - name: REGION\n    value: north\n"


def single(settings="", **manifests):
    """One kustomization that lists the manifests, by default a Deployment called web."""
    files = {f"{name}.yaml": text(content) for name, content in (manifests or {"web": deployment(more=ENV)}).items()}
    return {K: "resources:\n" + "".join(f"  - {path}\n" for path in files) + text(settings)} | files


def overlay(settings="", base=None):
    """prod and staging on one base."""
    files = {f"base/{path}": content for path, content in (base or single()).items()}
    own = "namespace: {}\nresources:\n  - ../base\n"
    return files | {PROD: own.format("prod") + text(settings), "staging/" + K: own.format("staging")}


def setting(path, value, op="add"):
    return [{"op": op, "path": path, "value": value}]


def removing(path):
    return [{"op": "remove", "path": path}]


def in_container(**fields):
    return {"spec": {"template": {"spec": {"containers": [{"name": "app", **fields}]}}}}


def changing(files, patch, name="web", kind="Deployment", scope=None):
    return update(rendered(files, kind, name, scope), patch)


def swapped(files, path, old, new):
    assert files[path].count(old) == 1
    return {path: files[path].replace(old, new)}


def appended(files, path, more):
    return {path: files[path] + text(more)}


def with_edits(files, edits):
    return {path: content for path, content in (files | edits).items() if content is not None}


def inputs(reflection):
    return [say(where) for row in reflection.rows for where in row.inputs]


class Counting:
    """The real kustomize."""

    def __init__(self):
        self.built = []

    def version(self):
        return tools().kustomize.version()

    def __call__(self, files, arguments, *, network=False):
        self.built.append(arguments[1])
        return tools().kustomize(files, arguments, network=network)


def edits(files, *changes, scope=None, renders=1, **options):
    """What is written. Fails if a warm plan takes more renders than stated."""
    using = fresh_tools(kustomize=(counting := Counting()))
    survey(tree_of(files), scope or Scope(), using)
    counting.built.clear()
    reflection = run(files, *changes, scope=scope, using=using, **options)
    assert outcome(reflection) == ("reflected", None), reflection.reason and say(reflection.reason)
    assert len(counting.built) <= renders
    return written(reflection)


def edits_for(files, patch, name="web", kind="Deployment", scope=None, renders=1):
    return edits(files, changing(files, patch, name, kind, scope), scope=scope, renders=renders)


def refusal(files, *changes, **options):
    reflection = run(files, *changes, **options)
    assert not reflection.edits
    return outcome(reflection)[1]
