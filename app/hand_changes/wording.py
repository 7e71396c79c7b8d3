from collections.abc import Iterable

from flask_babel import gettext

from app.hand_changes.models import WatchGap
from app.messages import N_

GAPS = {
    "no_worker": N_("No worker watched the cluster. If this lasts, check that Yeke's workers run."),
    "restarted": N_("The watch started again, since the cluster's credential or its bound namespaces changed."),
    "unreachable": N_("The cluster did not answer the watch of %(kinds)s."),
    "expired": N_("The cluster no longer had the events of %(kinds)s, so Yeke listed those objects again."),
    "credentials": N_("The cluster's credential could not be used. If this lasts, replace it."),
    "forbidden": N_(
        "The cluster's credential may not watch %(kinds)s. Give it the verbs list and watch, or narrow the binding."
    ),
    "fault": N_("The watch of %(kinds)s failed. The log of Yeke's workers has the details."),
}


def say_gap(gap: WatchGap) -> str:
    return str(gettext(GAPS[gap.cause], kinds=kind_names(gap.kinds)))


def kind_names(kinds: Iterable[str]) -> str:
    """Return the kinds without their API groups."""
    return ", ".join(dict.fromkeys(kind.partition(".")[0] for kind in kinds))
