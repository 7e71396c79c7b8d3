"""Forms and previews pass on what the repo, the cluster and the engine said."""

from flask_babel import gettext

from app.adapters.cluster import wording as cluster
from app.engine import wording as engine
from app.messages import N_, Message
from app.repos import wording as repos

WORDING = {
    **engine.WORDING,
    **repos.WORDING,
    **cluster.WORDING,
    "lookup_interrupted": N_(
        "Reading the repo did not finish. Load the page again; if it fails again, see the log of Yeke's workers."
    ),
    "preview_interrupted": N_(
        "The preview did not finish. Refresh it; if it fails again, see the log of Yeke's workers."
    ),
}


def say(message: Message) -> str:
    return message.say(WORDING, gettext)
