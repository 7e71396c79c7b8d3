"""The `yeke` command. Each subcommand is the `command` of a module here, imported only when it is run."""

import importlib
import pkgutil

import click


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return sorted(name.replace("_", "-") for name in modules if not name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}").command
        return command


@click.group(cls=_Commands)
@click.version_option(package_name="yeke")
def main() -> None:
    """Apply a change to a Kubernetes cluster, then commit the same change to its GitOps repo."""
