import click

from app import startup
from app.accounts import service
from app.accounts.forms import NewUser, UserChange
from app.accounts.models import Role
from app.cli._data import plain_refusals
from app.errors import Problem


@click.command()
@click.argument("username")
@click.option("--name", prompt="Full name", help="Shown on cards, and the author of this user's commits.")
@click.option("--email", prompt=True)
@click.password_option(envvar="YEKE_ADMIN_PASSWORD", help="Asked for unless given here or in YEKE_ADMIN_PASSWORD.")
def command(username: str, **details: str) -> None:
    """Create an admin, or make an existing user an admin with a new password."""
    with plain_refusals():
        startup.prepare()
    try:
        if existing := service.find(username):
            service.update(None, existing, UserChange.parse(details | {"role": Role.ADMIN, "disabled": False}))
        else:
            service.create(None, NewUser.parse(details | {"username": username, "role": Role.ADMIN}))
    except Problem as problem:
        raise click.ClickException(problem.detail) from None
    click.echo(f"{username} can log in as an admin.")
