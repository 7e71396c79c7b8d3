from flask_babel import gettext

from app.adapters.cluster.wording import WORDING
from app.messages import Message


def say(message: Message) -> str:
    """Return what the cluster's client reported, in the reader's language."""
    return message.say(WORDING, gettext)
