"""The two programs that kubectl looks for: `kubectl-yeke`, and `kubectl_complete-yeke` for shell completion."""

import sys
from contextlib import suppress

import click

from app.client import changes, drift, login, operations, options
from app.client.terminal import printable

NAME = "kubectl yeke"


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="yeke")
@options.where
def cli() -> None:
    """Change a cluster and commit the same change to its GitOps repo, through Yeke.

    A command that plans prints the card and asks before it approves. It exits with 0 if the change is reflected in
    the repo, 1 for any other outcome, and 2 for unusable input.
    """


for _module in (changes, drift, login, operations):
    for _command in vars(_module).values():
        if isinstance(_command, click.Command) and _command not in changes.set_group.commands.values():
            cli.add_command(_command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    cli(prog_name=NAME)


def complete() -> None:
    """Print the completions of the last argument, in the format of kubectl's completion protocol."""
    from click.shell_completion import ShellComplete

    *earlier, typed = sys.argv[1:] or [""]
    found = []
    with suppress(click.ClickException):  # not logged in, or the portal is away
        found = ShellComplete(cli, {}, NAME, "").get_completions(earlier, typed)
    for item in found:
        click.echo(printable(f"{item.value}\t{item.help}" if item.help else item.value).replace("\n", " "))
    wants_file = earlier[-1:] in (["-f"], ["--filename"], ["--patch-file"], ["--kubeconfig"])
    click.echo(":0" if wants_file else ":4")  # 4 keeps the shell from offering file names
