"""`yeke` in the test's own process, with the test's settings."""

from click.testing import CliRunner

from app.cli import main
from app.platform import db


def succeeds(*arguments):
    """What it printed."""
    return _run(arguments, 0)


def refuses(*arguments):
    """Its one line."""
    (line,) = _run(arguments, 1).splitlines()
    return line


def _run(arguments, status):
    db.session.remove()
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output
