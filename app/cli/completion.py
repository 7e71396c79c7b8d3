import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes yeke's commands and options in a shell.

    For bash, add this line to ~/.bashrc: eval "$(yeke completion bash)"
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "yeke", "_YEKE_COMPLETE").source())
