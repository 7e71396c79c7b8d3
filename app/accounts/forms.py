import re
from typing import Annotated

from flask_babel import gettext as _
from pydantic import AfterValidator, Field, StringConstraints

from app.accounts.models import Language, Role
from app.platform.inputs import Input, Line, Name


def _username(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9][a-z0-9._@-]*", text.lower()):
        raise ValueError(_("Use letters, digits and . _ @ -, starting with a letter or digit."))
    return text.lower()


def _email(text: str) -> str:
    if not re.fullmatch(r"[^\s<>@]+@[^\s<>@]+", text):
        raise ValueError(_("Enter an address such as name@example.com."))
    return text


Username = Annotated[Name, AfterValidator(_username)]
Email = Annotated[Name, AfterValidator(_email)]
TypedPassword = Annotated[str, StringConstraints(strip_whitespace=False, max_length=1000)]
NewPassword = Annotated[str, StringConstraints(strip_whitespace=False, min_length=12, max_length=1000)]


class Credentials(Input):
    username: Name
    password: TypedPassword


class NewUser(Input):
    username: Username
    name: Name
    email: Email
    role: Role
    password: NewPassword


class UserChange(Input):
    name: Name | None = None
    email: Email | None = None
    role: Role | None = None
    disabled: bool | None = None
    password: NewPassword | None = None


class PasswordChange(Input):
    current_password: TypedPassword
    password: NewPassword


class Preferences(Input):
    language: Language | None = None  # None: the browser's


class NewToken(Input):
    name: Name
    days: int = Field(default=90, ge=1, le=366)


class TerminalLogin(Input):
    key: str = Field(pattern=r"^[0-9a-f]{64}$")  # the hash of the token that the terminal made
    host: Annotated[Line, AfterValidator(lambda name: name[:64])] = "?"
