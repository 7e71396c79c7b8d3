"""Writes the migration that takes the database to today's models: `.venv/bin/python -m migrations.new "Add tags"`."""

import re
import subprocess
import sys
from pathlib import Path

import click
from alembic import command
from sqlalchemy import create_engine

from app import features, startup


@click.command()
@click.argument("title")
def main(title: str) -> None:
    """Read what it wrote: a rename comes out as a drop and an add, and a new column may need a server default."""
    features.load_models()
    with create_engine("sqlite://").begin() as scratch:
        startup.migrate(scratch)
        config, number = startup.alembic_config(scratch), f"{len(startup.revisions()) + 1:04}"
        script = command.revision(config, title, True, rev_id=number, process_revision_directives=_require_change)
    _tidy(Path(script.path))
    click.echo(script.path)


def _require_change(_context, _revision, scripts) -> None:
    if scripts[0].upgrade_ops.is_empty():
        raise click.ClickException("The migrations already lead to the models, so there is nothing to write.")


def _tidy(file: Path) -> None:
    file.write_text(re.sub(r" *# ###.*\n", "", file.read_text()))
    for ruff in (["check", "--fix-only"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *ruff, "--quiet", file], check=True)


if __name__ == "__main__":
    main()
