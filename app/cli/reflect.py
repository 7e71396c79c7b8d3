"""`yeke reflect`: the engine on a working tree, without a cluster or a server."""

import json
import re
from collections.abc import Iterable, Set
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click

from app.adapters import folder, renderers
from app.engine.reflect import reflect
from app.engine.reflection import Reflection, State
from app.engine.report import as_json
from app.engine.scope import Entry, HelmMajor, Scope, SourceSettings, ValuesFile
from app.engine.tree import Tree
from app.engine.wording import say
from app.engine.workspace import Workspace
from app.kube import Change, Identity, Obj, read_objects
from app.kube.value_types import wrong_identity, wrong_values
from app.messages import Failure, Message

_HELM_MAJORS: dict[str | None, HelmMajor] = {"3": 3, "4": 4}


class _Unusable(click.ClickException):
    exit_code = 2


def _name(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    if value and not re.fullmatch(r"[a-z0-9][a-z0-9.-]*", value.strip()):
        raise click.BadParameter("use lower-case letters, digits and dashes, and start with a letter or digit.")
    return value and value.strip()


@click.command()
@click.option(
    "--repo", required=True, type=click.Path(exists=True, file_okay=False, path_type=Path), help="A working tree."
)
@click.option("--scope", default=".", metavar="PATH", help="The folder in the repo to search and write.")
@click.option("--namespace", metavar="NS", callback=_name, help="For declarations without one.  [default: default]")
@click.option("--release", metavar="NAME", callback=_name, help="The release name of the chart in the scope.")
@click.option("--values", multiple=True, metavar="FILE", help="Values on top of the chart's own; the last is edited.")
@click.option("--entry", "entries", multiple=True, metavar="PATH", help="A folder that the reconciler starts from.")
@click.option("--destination", metavar="NAME", help="This cluster's name in Argo CD, if that serves several.")
@click.option("--remote", "remotes", multiple=True, metavar="URL", help="The repo's address.  [default: git's origin]")
@click.option("--branch", metavar="NAME", help="The branch that is deployed.  [default: git's current one, or main]")
@click.option("--helm", type=click.Choice(["3", "4"]), help="The major version of Helm.  [default: the helm on PATH]")
@click.option("--before", type=click.File("rb"), help="The live objects, as YAML or JSON; - is standard input.")
@click.option("--after", type=click.File("rb"), help="The objects as they should be.")
@click.option("--remove-overlay", is_flag=True, help="Also remove a kustomization that loses its last object.")
@click.option("--write", is_flag=True, help="Edit the files.")
@click.option("--json", "in_json", is_flag=True, help="Print the reflection as JSON.")
def command(
    repo: Path,
    scope: str,
    namespace: str | None,
    release: str | None,
    values: tuple[str, ...],
    entries: tuple[str, ...],
    destination: str | None,
    remotes: tuple[str, ...],
    branch: str | None,
    helm: str | None,
    before: BinaryIO | None,
    after: BinaryIO | None,
    remove_overlay: bool,
    write: bool,
    in_json: bool,
) -> None:
    """Work out, prove and print the edit that makes a repo say what was changed in a cluster.

    An object in both --before and --after is updated, one only in --before deleted, and one only in --after created.
    Exits with 0 if the change is reflected, 1 if it is not, and 2 if the input is unusable.
    """
    changes = _changes(_objects(before, "--before"), _objects(after, "--after"))
    try:
        tools = renderers.tools() if helm else replace(renderers.tools(), helm_majors={})
        whole = Workspace(folder.read_tree(repo), Scope(), tools)
        top = _inside(whole, repo, scope, "--scope", is_folder=True)
        files = tuple(_inside(whole, repo, file, "--values", is_folder=False) for file in values)
        starts = [
            Entry(_inside(whole, repo, path, "--entry", is_folder=True), destination=destination) for path in entries
        ]
        origin, current = folder.origin_and_branch(repo)
        bounds = Scope(
            top,
            namespace or "default",
            bool(namespace),
            entries=tuple(starts),
            addresses=tuple(address.strip() for address in remotes or (origin,) if address),
            branch=(branch or current or "main").strip(),
            helm=_HELM_MAJORS.get(helm),
            assumes_own_values=True,
        )
        bounds = _with_release(whole, bounds, release, files) if release or files else bounds
        history = partial(_history, repo)
        reflection = reflect(whole.tree, bounds, changes, tools, remove_overlay=remove_overlay, history=history)
        if write:
            folder.write_edits(repo, reflection.edits)
    except OSError as error:
        raise _Unusable(f"{error.filename}: {error.strerror}. Check its permissions and the disk's space.") from None
    _show(reflection, in_json)
    raise SystemExit(int(reflection.state != State.REFLECTED))


def _objects(file: BinaryIO | None, option: str) -> dict[Identity, Obj]:
    content = file.read() if file else b""
    if file and not content.strip() and option == "--before":  # a creation would overwrite the whole declaration
        raise _Unusable("--before is empty. Check the file, or leave the option out to create.")
    try:
        objects = read_objects(content)
    except Failure as failure:
        raise _Unusable(f"{option}: {say(failure.message)}") from None
    if file and not objects and option == "--after":  # likely a command that failed, and not a wish to delete all
        raise _Unusable("--after holds no objects. Check the file, or leave the option out to delete.")
    by_identity: dict[Identity, Obj] = {}
    for obj in objects:
        if by_identity.setdefault(Identity.of(obj), obj) != obj:
            raise _Unusable(f"{option} holds {Identity.of(obj)} twice. Keep one.")
    return by_identity


def _changes(before: dict[Identity, Obj], after: dict[Identity, Obj]) -> list[Change]:
    if not before and not after:
        raise _Unusable("There is no change to reflect. Give --before, --after or both.")
    for lost in before.keys() - after.keys():
        for new in after.keys() - before.keys():
            if (lost.kind, lost.name) == (new.kind, new.name) and bool(lost.namespace) != bool(new.namespace):
                raise _Unusable(f"{lost.kind} {lost.name} has a namespace in only one file. State it in both.")
    changes = [Change(before.get(identity), after.get(identity)) for identity in before | after]
    for change in changes:
        for wrong in (*wrong_identity(change), *wrong_values(change)):  # there is no server here to refuse it
            raise _Unusable(f"--after: {change.identity}: {say(wrong)}")
    return [change for change in changes if change.verb != "update" or change.fields] or changes


def _inside(whole: Workspace, repo: Path, path: str, option: str, is_folder: bool) -> str:
    real = whole.resolve(folder.repo_name(path.strip()))
    if real is None:
        raise _Unusable(f"{option} {path} is not inside the repo. Give a path relative to --repo.")
    on_disk = repo / folder.system_name(real)
    if not (on_disk.is_dir() if is_folder else on_disk.is_file()):
        raise _Unusable(f"{option}: the repo has no {'folder' if is_folder else 'file'} {path}. Check the path.")
    return real


def _with_release(whole: Workspace, scope: Scope, release: str | None, files: tuple[str, ...]) -> Scope:
    """Returns the scope with the options given to its one chart: an entry if there are any, or else one in scope."""
    from app.engine.sources import charts, pipelines

    if scope.entries:
        chosen = [entry for entry in scope.entries if pipelines.has_chart(whole, entry.path)]
        if len(chosen) != 1:
            raise _Unusable(f"--release and --values need one --entry that is a chart, but {len(chosen)} are.")
        stated = replace(chosen[0], release=release, values=files)
        return replace(scope, entries=tuple(stated if entry in chosen else entry for entry in scope.entries))
    found = charts.standing_alone(Workspace(whole.tree, scope, whole.tools))
    if len(found) != 1:
        raise _Unusable(f"--release and --values need one chart, but the scope has {len(found)}. Set --scope to it.")
    return replace(scope, sources=(SourceSettings(found[0], release=release, values=tuple(map(ValuesFile, files))),))


def _history(repo: Path, files: Set[str]) -> Iterable[Tree]:
    if not (repo / ".git").exists():
        return ()
    from app.adapters.git.history import of_working_tree

    return of_working_tree(repo, files)


def _show(reflection: Reflection, in_json: bool) -> None:
    """Print the reflection. Standard output holds only the JSON or the diff, so that it can be piped."""
    if in_json:
        click.echo(json.dumps(as_json(reflection, say)))
        return
    click.echo(reflection.diff.encode(errors="surrogateescape"), nl=False)
    for row in reflection.rows:
        detail = say(row.reason) if row.reason else "; ".join(map(say, row.inputs))
        click.echo(f"{row.verb} {row.kind} {row.name}: {row.state}: {detail}", err=True)
    for note in reflection.notes:
        click.echo(f"note: {say(note)}", err=True)
    click.echo(f"{reflection.state}: {say(reflection.reason or Message('reflected'))}", err=True)
