from pydantic import Field

from app.clusters.fields import Namespace
from app.platform.inputs import Input, Line


class ObjectSearch(Input):
    namespace: Namespace | None = None
    kind: Line = "Deployment"
    search: Line = ""
    cursor: str = Field(default="0.", pattern=r"^[0-9]{1,6}\.[-_=A-Za-z0-9+/]*$")  # rows to skip, and the list's token


class ObjectAddress(Input):
    api_version: Line
    kind: Line
    namespace: Line = ""
    name: Line


class KindName(Input):
    name: Line
    api_version: Line | None = None
