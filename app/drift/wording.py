"""A read passes on what the repo, the cluster and the engine said."""

from flask_babel import gettext

from app.messages import N_, Message
from app.operations import wording as operations

WORDING = {
    **operations.WORDING,
    "step.fetching": N_("Fetching the repo."),
    "step.rendering": N_("Rendering the repo's sources."),
    "step.comparing": N_("Compared %(done)s of %(total)s objects."),
    "interrupted_read": N_(
        "The read did not finish. Start it again; if it fails again, see the log of Yeke's workers."
    ),
    "nothing_compared": N_("No object could be compared. Fix what could not be read, and read again."),
    "gap.kind": N_("Objects of the kind %(kind)s were not compared."),
    "gap.list": N_("Objects of the kind %(kind)s could not be listed."),
    "gap.object": N_("%(object)s could not be compared in full."),
    "gap.fault": N_("%(object)s could not be compared. Check that it is a valid manifest; Yeke's log has the details."),
    "gap.twice": N_(
        "%(object)s is declared more than once (%(places)s), and matches none. Exclude all but one source."
    ),
    "gap.unsearched": N_(
        "Objects that were made by hand were not sought among these kinds: %(kinds)s. "
        "Let the cluster's credential list them, or narrow the binding's kinds."
    ),
    "gap.pinned": N_(
        "%(object)s is not as the tracked branch has it, but %(source)s deploys another revision, which Yeke "
        "does not read."
    ),
    "gap.unknown_input": N_(
        "%(object)s is not as the repo has it, but %(source)s also takes values that only the cluster knows."
    ),
    "gap.name": N_("%(object)s in %(file)s was not compared, since a placeholder or encryption hides its name."),
    "gap.namespace": N_(
        "%(object)s is declared without a namespace, and %(namespace)s has one of that name. "
        "Set the default namespace of the source %(source)s in the binding."
    ),
}


def say(message: Message) -> str:
    return message.say(WORDING, gettext)
