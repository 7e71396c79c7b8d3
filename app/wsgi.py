"""The WSGI app, for those who run the parts themselves: `gunicorn --threads 16 app.wsgi:app` beside `yeke worker`."""

from app.server import logs, preflight, trust
from app.web import create_app

preflight.get_ready()
logs.set_up()
trust.set_up()
app = create_app()
