from datetime import datetime

from app.accounts import service, tokens
from app.accounts.forms import NewToken, NewUser, Preferences, UserChange
from app.accounts.models import Language, Role
from app.web import access
from app.web.access import allow, user
from app.web.api import Listing, Reply, api_blueprint, json_route

bp = api_blueprint("accounts")


class UserReply(Reply):
    id: int
    username: str
    name: str
    email: str
    role: Role
    disabled: bool
    is_local: bool
    language: Language | None


class TokenReply(Reply):
    id: int
    name: str
    expires_at: datetime


class NewTokenReply(TokenReply):
    token: str


@bp.get("/me")
@allow(Role.SUPPORT)
@json_route()
def show_me() -> UserReply:
    """Return the token's user."""
    return UserReply.model_validate(user())


@bp.patch("/me")
@allow(Role.SUPPORT)
@json_route()
def update_me(body: Preferences) -> UserReply:
    """Change the token's user's preferences. With a null language, each request's Accept-Language decides."""
    service.set_preferences(user(), body)
    return UserReply.model_validate(user())


@bp.get("/users")
@allow(Role.ADMIN)
@json_route()
def list_users() -> Listing[UserReply]:
    return Listing(items=[UserReply.model_validate(each) for each in service.all_users()])


@bp.post("/users")
@allow(Role.ADMIN)
@json_route(201)
def create_user(body: NewUser) -> UserReply:
    return UserReply.model_validate(service.create(user(), body))


@bp.patch("/users/<int:user_id>")
@allow(Role.ADMIN)
@json_route()
def update_user(user_id: int, body: UserChange) -> UserReply:
    edited = service.get(user_id)
    service.update(user(), edited, body)
    return UserReply.model_validate(edited)


@bp.get("/tokens")
@allow(Role.SUPPORT)
@json_route()
def list_tokens() -> Listing[TokenReply]:
    return Listing(items=[TokenReply.model_validate(token) for token in tokens.of_user(user())])


@bp.post("/tokens")
@allow(Role.SUPPORT)
@json_route(201)
def create_token(body: NewToken) -> NewTokenReply:
    """Create an API token.

    The reply is the only place where the token is ever shown. It expires no later than the token that asks.
    """
    token, secret = tokens.create(user(), body, parent=access.token())
    return NewTokenReply(id=token.id, name=token.name, expires_at=token.expires_at, token=secret)


@bp.delete("/tokens/<int:token_id>")
@allow(Role.SUPPORT)
@json_route(204)
def revoke_token(token_id: int) -> None:
    """Revoke a token, and the tokens that were made with it."""
    tokens.revoke(user(), token_id)


@bp.delete("/me/token")
@allow(Role.SUPPORT)
@json_route(204)
def revoke_own_token() -> None:
    """Revoke the token that this request came with."""
    tokens.revoke(user(), access.token().id)
