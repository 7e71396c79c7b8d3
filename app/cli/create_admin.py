import click

from app.cli._data import plain_refusals


@click.command()
@click.argument("username")
@click.option("--name", prompt="Full name", help="Shown on cards, and the author of this user's commits.")
@click.option("--email", prompt=True)
@click.password_option(
    prompt="Password (12 characters or more)",
    envvar="YEKE_ADMIN_PASSWORD",
    help="Asked for unless given here or in YEKE_ADMIN_PASSWORD.",
)
def command(username: str, **details: str) -> None:
    """Create an admin, or make an existing user an admin with a new password."""
    with plain_refusals():
        from app import startup
        from app.accounts import service
        from app.accounts.forms import NewUser, UserChange
        from app.accounts.models import Role

        startup.prepare()
        if existing := service.find(username):
            service.update(None, existing, UserChange.parse(details | {"role": Role.ADMIN, "disabled": False}))
        else:
            service.create(None, NewUser.parse(details | {"username": username, "role": Role.ADMIN}))
    click.echo(f"{username} can log in as an admin.")
