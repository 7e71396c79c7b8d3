import click

from app.cli._data import plain_refusals


@click.command()
def command() -> None:
    """Encrypt all stored credentials with a new key, while Yeke keeps running.

    With a key file, the new key is added to it. With YEKE_ENCRYPTION_KEY, first put a new key before the old one.
    """
    with plain_refusals():
        from app import startup
        from app.platform import key_rotation, keys
        from app.platform.settings import settings

        startup.prepare()
        if not settings().encryption_key:
            keys.add_to_file()
        elif len(keys.known()) == 1:
            raise click.ClickException(
                "YEKE_ENCRYPTION_KEY holds one key. On every host put a new key and a comma before it, restart Yeke, "
                f"and run this again. Here is a new key: {keys.generate()}"
            )
        count = key_rotation.encrypt_anew()
    click.echo(
        f"{count} values are encrypted with the first key in {keys.whereabouts()}; keep a copy of it elsewhere. "
        "The keys after it are needed only for older backups."
    )
