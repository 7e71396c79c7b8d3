"""Runs the portal under gunicorn, on the listening socket whose descriptor is the argument."""

import sys
from typing import Any

from gunicorn.app.base import BaseApplication

from app.server import GRACE_SECONDS, settle


class Gunicorn(BaseApplication):  # type: ignore[misc]
    def load_config(self) -> None:
        options = {
            "bind": f"fd://{sys.argv[1]}",
            "worker_class": "gthread",
            "workers": 1,  # requests mostly wait for a cluster, and share its connections
            "threads": 16,
            # Longer than proxies keep an idle connection: a request that meets one as it closes is lost.
            "keepalive": 75,
            "worker_connections": 500,  # idle ones too; well within the usual 1,024 open files
            "graceful_timeout": GRACE_SECONDS,
            "loglevel": "warning",
            "control_socket_disable": True,
            "forwarded_allow_ips": "",  # app.web.proxy decides whose headers count
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        # After the fork, so that gunicorn's master stays small.
        from app.server import logs, trust
        from app.web import create_app

        logs.set_up()
        trust.set_up()
        app = create_app()
        settle()
        return app


if __name__ == "__main__":
    Gunicorn().run()
