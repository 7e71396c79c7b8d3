"""Every sentence that the engine can say. A layout adds its own table here, and may give variants of any code."""

from app.engine import note_wording, reason_wording
from app.engine.stages.helm import wording as helm
from app.engine.stages.kustomize import wording as kustomize
from app.kube import wording as objects
from app.messages import Message

WORDING: dict[str, str] = {
    **objects.WORDING,
    **reason_wording.WORDING,
    **note_wording.WORDING,
    **helm.WORDING,
    **kustomize.WORDING,
}


def say(message: Message) -> str:
    """Words a message in English."""
    return message.say(WORDING)
