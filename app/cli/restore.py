from pathlib import Path

import click

from app.cli._data import plain_refusals


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Fill a new, empty database from a backup. SQLite and PostgreSQL take each other's backups."""
    with plain_refusals():
        from app.backup import service

        made_at = service.restore(file)
    click.echo(f"The data of {made_at:%Y-%m-%d %H:%M} UTC is restored. Start Yeke, and read each cluster's drift.")
