import shlex
import sysconfig
from pathlib import Path

import click

from app.cli._running import port_option, until_stopped


@click.command()
@click.option("--dir", "folder", type=click.Path(path_type=Path), help="For demo.json and logs; else a temporary one.")
@port_option
@click.option(
    "--argocd",
    is_flag=True,
    help="Deploy the shop with a real, self-healing Argo CD. It runs in a network namespace, "
    "since its metrics port listens on all interfaces.",
)
def command(folder: Path | None, port: int, argocd: bool) -> None:
    """Try Yeke on a real API server and Gitea, with a sample shop. Every run starts from scratch."""
    with until_stopped():
        from app.demo.start import ARGOCD_POLL_SECONDS, running_demo

        with running_demo(folder, port, lambda step: click.echo(step, err=True), argocd) as (demo, description):
            click.echo(f"\nYeke is ready at {demo.url}")
            for user in demo.portal.users.values():
                click.echo(f"  {user['username']:<9} password {user['password']}")
            click.echo(f"\nThe shop's repo is at {demo.repo.web_url}")
            click.echo(f"  {demo.gitea.username:<9} password {demo.gitea.password}")
            if demo.argocd:
                click.echo(
                    f"\nArgo CD deploys that repo, looks at it every {ARGOCD_POLL_SECONDS} seconds, and self-heals."
                )
                click.echo("  Its Applications are in the namespace argocd. No Flux runs: reviews is deployed once.")
            click.echo(f"\nAPI tokens and the kubeconfig's path are in {description}")
            client = shlex.quote(str(Path(sysconfig.get_path("scripts"), "kubectl-yeke")))
            click.echo("\nTo try the terminal client, paste this into another terminal:")
            click.echo(
                f"  YEKE_URL={demo.url} YEKE_TOKEN={demo.portal.users['operator']['token']} "
                f"KUBECONFIG={shlex.quote(str(demo.cluster.kubeconfig_file))} "
                f"{client} scale deploy/web --replicas=5 -n shop\n"
            )
            click.echo("Log in as operator and scale the Deployment web in the namespace shop. Ctrl-C stops it all.")
            demo.portal.process.wait(timeout=None)
            raise click.ClickException(f"The portal stopped; {demo.portal.process.last_words()}")
