"""What an operator may ask for."""

from typing import Annotated, Any, Literal

from flask_babel import gettext as _
from pydantic import AfterValidator, Field, field_validator

from app.kube import Obj
from app.kube.reading import missing_part
from app.operations import durations
from app.platform.inputs import Id, Input, Line

MAX_CHANGES = 200

Word = Annotated[Line, Field(min_length=1)]


def _duration(text: str) -> str:
    durations.to_seconds(text)
    return text


Duration = Annotated[Line, AfterValidator(_duration), Field(examples=["4h"])]


class Target(Input):
    api_version: Word = Field(alias="apiVersion")
    kind: Word
    namespace: Line | None = None
    name: Word


class Update(Target):
    verb: Literal["update"] = "update"
    patch: dict[str, Any] | list[Any]
    patch_type: Literal["strategic", "merge", "json", "apply"] = "strategic"


class Edit(Target):
    """The difference between two copies of the object, made on the live one. Lists are matched by key."""

    verb: Literal["edit"] = "edit"
    original: Obj
    edited: Obj

    @field_validator("original", "edited")
    @classmethod
    def _whole(cls, obj: Obj) -> Obj:
        return _with_identity(obj)


class Keep(Target):
    """An edit of which someone has made a part by hand already. Only Yeke asks for it.

    `live` is the object as it was found, and `original` the same without that part.
    """

    verb: Literal["keep"] = "keep"
    live: Obj
    original: Obj
    edited: Obj


class Delete(Target):
    verb: Literal["delete"] = "delete"


class Create(Input):
    verb: Literal["create"] = "create"
    object: Obj

    @field_validator("object")
    @classmethod
    def _whole(cls, obj: Obj) -> Obj:
        return _with_identity(obj)


Request = Annotated[Update | Edit | Delete | Create, Field(discriminator="verb")]


def _with_identity(obj: Obj) -> Obj:
    if part := missing_part(obj):
        raise ValueError(_("The object has no %(part)s. Add it.", part=part))
    return obj


def target_of(obj: Obj) -> dict[str, Any]:
    metadata = obj["metadata"]
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"]} | {k: metadata.get(k) for k in ("namespace", "name")}


class MoreChanges(Input):
    changes: list[Request] = Field(min_length=1, max_length=MAX_CHANGES)
    reason: Line = ""


class Lasting(Input):
    duration: Duration | None = Field(None, alias="for")  # None: the change is permanent

    @property
    def seconds(self) -> int | None:
        return durations.to_seconds(self.duration) if self.duration else None


class NewOperation(MoreChanges, Lasting):
    cluster: Id
    reflect: bool | None = None


class Replan(Lasting):
    reflect: bool | None = None
    remove_overlay: bool | None = None
    reason: Line | None = None


class PlaceChoice(Input):
    place: Word  # the id of one of the change's `places`


class Override(Input):
    override_reason: Line = ""  # lets a planner go on where the cluster demands a second person


class Extension(Override):
    duration: Duration = Field(alias="for")

    @property
    def seconds(self) -> int:
        return durations.to_seconds(self.duration)


class Approval(Override):
    digest: Word
    confirm: list[Line] = Field(default_factory=list)  # the names that a revert's wide deletions take


class WaitQuery(Input):
    wait: int = Field(0, ge=0, le=30)  # seconds
