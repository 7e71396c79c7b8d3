"""Small charts for tests."""

import subprocess
import tempfile
from pathlib import Path
from textwrap import indent

from app.adapters import programs
from app.adapters.folder import write_edits
from app.engine.scope import Scope, SourceSettings, ValuesFile
from tests.support.engine import rendered, run, text, tree_of, update

CHART = "apiVersion: v2\nname: shop\nversion: 1.0.0\nappVersion: '2.4'\n"
CONTAINER = "/spec/template/spec/containers/0"


def deployment(container="", spec="", name="web", image="shop/web:v1", metadata=""):
    """A template. The fragments start at column 2 in `metadata` and `spec`, and at column 10 in the container."""
    return (
        f"apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {name}\n{_at(2, metadata)}spec:\n{_at(2, spec)}"
        "  template:\n    spec:\n      containers:\n"
        f"        - name: main\n          image: {image}\n{_at(10, container)}"
    )


def config_map(data, name="web"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n{_at(2, data)}"


def chart(values, *templates, at="chart", metadata=CHART):
    files = {f"{at}/templates/{number}.yaml": template for number, template in enumerate(templates)}
    return {f"{at}/Chart.yaml": metadata, f"{at}/values.yaml": values} | files


def release(*values, path="chart", **settings):
    """A values file is "FILE" or "FILE#inner.path"."""
    return SourceSettings(path, values=tuple(ValuesFile(*file.split("#")) for file in values), **settings)


def scope_of(*values, **settings):
    return Scope(sources=(release(*values, **settings),))


def change(files, patch, kind="Deployment", name="web", scope=None, using=None):
    return run(files, update(rendered(files, kind, name, scope), patch), scope=scope, using=using)


def container(**fields):
    """A strategic patch of the container."""
    return {"spec": {"template": {"spec": {"containers": [{"name": "main", **fields}]}}}}


def scaled(replicas):
    return {"spec": {"replicas": replicas}}


def packed(files):
    """Returns what `helm package` makes of a chart whose files all lie in one top folder."""
    with tempfile.TemporaryDirectory() as scratch:
        write_edits(Path(scratch), {path: tree_of(files).read(path) for path in files})
        (folder,) = Path(scratch).iterdir()
        subprocess.run([programs.find("helm"), "package", folder], cwd=scratch, check=True, capture_output=True)
        return next(Path(scratch).glob("*.tgz")).read_bytes()


def _at(column, fragment):
    return indent(text(fragment).rstrip() + "\n", " " * column) if fragment else ""
