from flask_babel import gettext as _
from pydantic import field_validator

from app.clusters.fields import Namespaces
from app.platform.inputs import Id, Input


class NewGrant(Input):
    cluster: Id | None  # required, so that "all clusters" is never granted by leaving it out
    namespaces: Namespaces | None = None
    privileged: bool = False

    @field_validator("namespaces")
    @classmethod
    def _not_empty(cls, namespaces: list[str] | None) -> list[str] | None:
        if namespaces == []:
            raise ValueError(_("Name at least one namespace, or grant all of them."))
        return namespaces
