"""What every page and API route shares: access rules, forms, error replies and headers."""

from app.web.factory import create_app

__all__ = ["create_app"]
