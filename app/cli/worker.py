import click

from app.cli._running import until_stopped


@click.command()
def command() -> None:
    """Run one worker, beside a portal that shares its database and YEKE_REDIS_URL."""
    with until_stopped():
        from app.server import preflight, worker

        preflight.get_ready()
        raise SystemExit(worker.work())
