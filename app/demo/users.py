"""Creates one user per role, and prints their logins as JSON. It runs as a process, with the portal's settings."""

import json
import secrets

from app import features
from app.accounts import service, tokens
from app.accounts.forms import NewToken, NewUser
from app.accounts.models import Role


def create(role: Role) -> dict[str, str]:
    username, password = role.value, secrets.token_hex(6)
    new = NewUser(
        username=username, name=username.title(), email=f"{username}@example.com", role=role, password=password
    )
    _, token = tokens.create(service.create(None, new), NewToken(name="demo"))
    return {"username": username, "password": password, "token": token}


if __name__ == "__main__":
    features.load_models()
    print(json.dumps({role.value: create(role) for role in reversed(Role)}))
