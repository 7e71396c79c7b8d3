import click

from app.cli._running import port_option, until_stopped


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@port_option
def command(host: str, port: int) -> None:
    """Run the portal with its workers, and a private Redis unless YEKE_REDIS_URL is set."""
    with until_stopped():
        from app.server.supervisor import serve

        serve(host, port, on_ready=lambda url: click.echo(f"Yeke is ready at {url}"))
