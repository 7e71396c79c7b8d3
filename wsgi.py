"""For those who run the parts themselves: `gunicorn --threads 16 wsgi:app` beside `yeke worker`."""

from app.server import preflight
from app.web import create_app

preflight.check_redis()
preflight.prepare()
app = create_app()
