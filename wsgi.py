"""For those who run the parts themselves: `gunicorn --threads 16 wsgi:app` beside `yeke worker`."""

from app.server import logs, preflight
from app.web import create_app

logs.set_up()
preflight.check_redis()
preflight.prepare()
app = create_app()
