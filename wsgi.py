"""`gunicorn wsgi:app` in a checkout. An installation has only `app.wsgi:app`."""

from app.wsgi import app

__all__ = ["app"]
