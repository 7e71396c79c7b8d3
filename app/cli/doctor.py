import importlib

import click

_PARTS = {  # part -> the module of app.doctor that checks it, and the parts that must be sound first
    "settings": ("host", []),
    "programs": ("host", []),
    "database": ("stores", ["settings"]),
    "queue": ("stores", ["settings"]),
    "clusters": ("remotes", ["settings", "database"]),
    "repos": ("remotes", ["settings", "database"]),
    "webhook": ("remotes", ["settings", "database"]),
}
_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red", "skipped": "yellow"}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(_PARTS)))
def command(parts: tuple[str, ...]) -> None:
    """Check this installation, or some parts of it, and say how to fix each fault.

    Run it with the portal's settings. It installs missing programs, and writes to no cluster or repo.
    The exit status is 1 if there is a problem.
    """
    wanted = {each for part in parts or _PARTS for each in [part, *_PARTS[part][1]]}
    faulty = []
    for part in filter(wanted.__contains__, _PARTS):
        click.secho(part.capitalize(), bold=True)
        if blocking := [needed for needed in _PARTS[part][1] if needed in faulty]:
            _show("skipped", f"Fix the {blocking[0]} first.")
        elif not _is_sound(part):
            faulty.append(part)
    raise SystemExit(1 if faulty else 0)


def _is_sound(part: str) -> bool:
    sound = True
    for finding in getattr(importlib.import_module(f"app.doctor.{_PARTS[part][0]}"), part)():
        _show(*finding)
        sound &= finding.level != "problem"
    return sound


def _show(level: str, sentence: str) -> None:
    click.echo(f"  {click.style(level.ljust(8), fg=_COLOURS[level])} {sentence}")
