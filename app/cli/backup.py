from pathlib import Path

import click

from app.cli._data import plain_refusals


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def command(file: Path) -> None:
    """Write the whole database to FILE, while Yeke keeps running. The encryption key is not in it."""
    with plain_refusals():
        from app.backup import service
        from app.platform import keys

        service.back_up(file)
    click.echo(f"{file} is written. Restoring it takes the key in {keys.whereabouts()}; keep a copy of that elsewhere.")
