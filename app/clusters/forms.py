from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints

from app.adapters.cluster import ClusterError
from app.adapters.cluster.kubeconfig import Kubeconfig
from app.clusters.wording import say
from app.platform.inputs import Input, Line, Name


def _inline(text: str) -> str:
    try:
        return Kubeconfig(text).minified()
    except ClusterError as error:
        raise ValueError(say(error.message)) from None


# Not stripped, since that would unindent the first line of a text that is indented as a whole.
KubeconfigText = Annotated[str, StringConstraints(strip_whitespace=False, max_length=500_000), AfterValidator(_inline)]


class ClusterChange(Input):
    name: Name | None = None
    kubeconfig: KubeconfigText | None = Field(default=None, repr=False)
    server_context: Line | None = None
    second_approver: bool | None = None
    impersonate: bool | None = None


class NewCluster(ClusterChange):
    name: Name
