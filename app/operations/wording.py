"""Every sentence that a card can say: the engine's, the cluster's, git's, and those of the portal itself."""

from flask_babel import gettext

from app.adapters.cluster import wording as cluster
from app.engine import wording as engine
from app.messages import N_, Message
from app.repos import wording as repos

TITLES = {
    "title.override": N_("Remove the override of %(object)s"),
    "title.scale": N_("Scale %(object)s to %(replicas)s"),
    "title.image": N_("Set the image of %(object)s to %(image)s"),
    "title.set": N_("Set %(field)s of %(object)s"),
    "title.remove": N_("Remove %(field)s from %(object)s"),
    "title.update": N_("Update %(object)s"),
    "title.create": N_("Create %(object)s"),
    "title.delete": N_("Delete %(object)s"),
    "title.several": N_("Change %(names)s"),
    "title.many": N_("Change %(names)s and %(more)s more"),
}
PROBLEMS = {
    "not_found": N_("The cluster has no %(object)s. Check the name and the namespace."),
    "already_exists": N_("The cluster has %(object)s already. Edit that object instead."),
    "cluster_scoped": N_("A %(kind)s lives in no namespace. Ask for this change again without one."),
    "changes_nothing": N_("This changes nothing: the cluster is like this already."),
    "nothing_to_commit": N_("There is nothing that Yeke could commit, so there is nothing to approve."),
    "bad_patch.renames": N_(
        "An update cannot change apiVersion, kind, namespace or name. Create a new object and delete this one instead."
    ),
    "bad_patch.string_data": N_("Every value under stringData must be text. Put numbers and the like in quotes."),
    "bad_patch.too_large": N_(
        "An object or a patch may hold %(values)s values, %(items)s items in one list, and %(depth)s levels. "
        "Make this one smaller."
    ),
    "bad_patch.reads_secret": N_(
        "A JSON patch to a Secret can only add, replace and remove, since other steps could show its values."
    ),
    "bad_patch.copies": N_("A JSON patch may copy at most %(limit)s times. Write the values out instead."),
    "stale.age": N_("This plan is more than a day old. It needs planning again."),
    "stale.credential": N_("The cluster's credential has changed since planning. It needs planning again."),
    "stale.binding": N_("The cluster's binding has changed since planning. It needs planning again."),
    "stale.repo": N_(
        "The repo's remote, branch, scope or network access has changed since planning. It needs planning again."
    ),
    "stale.licence": N_("The licence for GitOps mode has changed since planning. It needs planning again."),
    "stale.moved": N_(
        "%(object)s has changed in the cluster since planning, and was left as it is. It needs planning again."
    ),
    "stale.contents": N_("What would be deleted with %(object)s has changed since planning. It needs planning again."),
    "stale.referrers": N_("Another object has begun to use what this plan deletes. It needs planning again."),
    "stale.declaration": N_(
        "The repo's declaration of %(object)s has changed since planning. It needs planning again."
    ),
    "stale.repo_diff": N_(
        "The repo has changed since planning in a way that affects this deletion. It needs planning again."
    ),
    "stale.drift_moved": N_("%(object)s has changed in the cluster since drift was read. It needs another drift read."),
    "stale.superseded": N_("Operation %(operation)s has since changed the same field of %(object)s."),
    "not_revertible": N_("Only a finished operation that changed the cluster can be reverted."),
    "not_revertible.cleared": N_("Yeke no longer holds this operation's old values. Plan the reverse change yourself."),
    "not_revertible.secret": N_("Deleting %(object)s cannot be reverted. Create the Secret again instead."),
    "not_revertible.reverted": N_("Operation %(operation)s has reverted this already."),
    "not_revertible.changed": N_(
        "Operation %(operation)s has since changed %(object)s, and a revert would undo that too. "
        "Revert that operation first, or plan the change that you want."
    ),
    "not_revertible.anew": N_(
        "%(object)s has been recreated since, so it is not the object that this operation created. If it is to go, "
        "plan its deletion."
    ),
    "not_temporary": N_(
        "Yeke could not revert this change to %(object)s: it keeps a Secret's old values for a day, and never brings "
        "back a deleted one. Choose less than a day, or no time limit."
    ),
    "interrupted": N_("Yeke was interrupted while applying. It wrote nothing again, and read the cluster instead."),
}
REASONS = {
    "unbound": N_("This cluster is not bound to a repo, so only the cluster changes."),
    "unlicensed": N_("GitOps mode is not licensed here, so only the cluster changes."),
    "out_of_scope": N_("%(object)s lies outside the cluster's binding, so only the cluster changes."),
    "off_by_operator": N_(
        "The operator turned reflection off, so the repo stays as it is. The next reconcile can undo the change."
    ),
    "off_by_repo_default": N_(
        "Reflection is off by the repo's default, so the repo stays as it is. The next reconcile can undo the change."
    ),
    "not_applied": N_("Nothing was applied, so there is nothing to reflect."),
    "not_planned": N_(
        "This was applied without a repo diff, so nothing was committed and the next reconcile can undo it. An "
        "operator can still plan the commit."
    ),
    "partial_apply": N_("Not every change is known to be applied, so nothing was committed. Drift shows what differs."),
    "proposed.forecast": N_(
        "The commit goes to the proposal branch %(branch)s. The change will be in the cluster, "
        "but the next reconcile can undo it until someone merges that branch into %(base)s."
    ),
    "proposed": N_(
        "The change is in the cluster but not on %(base)s. "
        "The next reconcile can undo it until someone merges %(branch)s."
    ),
    "proposed.waiting": N_("The commit still waits on %(branch)s, and is not on %(base)s."),
    "adopted": N_("Operation %(operation)s adopted this change into the repo."),
    "merged": N_("The proposal %(branch)s was merged, and the tracked branch now has the change."),
    "proposal_closed.rejected": N_(
        "The pull request for %(branch)s was closed without being merged, so the next reconcile can undo the change. "
        "Plan the commit again, or revert."
    ),
    "proposal_closed.merged_without": N_(
        "The pull request for %(branch)s was merged, but %(base)s does not have this change, so the next reconcile can "
        "undo it. Plan the commit again, or revert."
    ),
    "proposal_closed.withdrawn": N_(
        "The proposal %(branch)s was in conflict with %(base)s and was withdrawn, so the next reconcile can undo the "
        "change. Plan the commit again, or revert."
    ),
    "proposal_closed": N_(
        "The branch %(branch)s was deleted without being merged, so the next reconcile can undo the change. An "
        "operator can plan the commit again, or revert."
    ),
    "retried": N_("Operation %(operation)s brought this change to the repo."),
    "superseded": N_(
        "Operation %(operation)s has since changed the same field of %(object)s, so this one is not written."
    ),
    "binding_changed": N_(
        "The binding or its repo changed before the commit was made. An operator can plan the commit again."
    ),
    "binding_changed.proposal": N_(
        "The cluster is no longer bound to this repo, so Yeke stopped watching the proposal."
    ),
    "repo_moved": N_("The repo changed after approval, and the approved edit no longer fits."),
    "repo_moved.value": N_(
        "Someone changed the same part of %(object)s in the repo after planning, so nothing was written over it. "
        "Planning the commit again shows their change."
    ),
    "repo_moved.object": N_(
        "The repo changed after planning, and what the card said of %(object)s no longer holds. An operator can plan "
        "the commit again."
    ),
    "repo_moved.override": N_("The repo has changed, and the override can no longer be removed as it was listed."),
    "repo_moved.files": N_(
        "The repo changed after planning, and the edit would now reach further than approved. An operator can plan the "
        "commit again."
    ),
    "unreachable.unconfirmed": N_("The commit was sent, but Yeke could not confirm that it arrived."),
    "render_failed.deaths": N_(
        "Yeke's worker died each time it worked on this, most likely because it ran out of memory. Give it more, or "
        "narrow the binding's path, and plan again."
    ),
    "render_failed.fault": N_("Yeke had an internal error while working on the repo. Its log has the details."),
}
NOTES = {
    "autoscaled.live": N_(
        "The autoscaler %(autoscaler)s governs the replicas of %(object)s and may undo this. Change it too."
    ),
    "goes_with_it.namespace": N_("Everything in the namespace %(name)s is deleted with it: %(contents)s."),
    "goes_with_it.definition": N_("Every %(kind)s in the cluster is deleted with it (%(count)s now)."),
    "goes_with_it.volume": N_("The volume %(volume)s can be deleted with the claim, and all its data with it."),
    "goes_with_it.kept_volume": N_(
        "The volume %(volume)s keeps its data, but no pod can use it until it is claimed again."
    ),
    "goes_with_it.unbound_claim": N_("No volume is bound to %(name)s yet, so no data goes with it."),
    "still_in_use": N_("In the cluster, %(object)s still points at %(target)s, and is not changed."),
    "still_in_use.more": N_("%(count)s more objects in the cluster still point at what is deleted."),
    "still_in_use.unknown": N_("Yeke could not check whether these kinds still point at what is deleted: %(kinds)s."),
    "open_proposal": N_("The proposal %(branch)s of operation %(operation)s is still open and touches the same place."),
    "last_push_refused": N_(
        "%(base)s refused Yeke's last push. If it does again, the commit goes to a proposal branch: the change will be "
        "in the cluster, but the next reconcile can undo it until someone merges."
    ),
    "old_mirror.other": N_(
        "The repo %(repo)s could not be fetched, so Yeke has not seen what it says at present about these objects."
    ),
    "old_mirror": N_(
        "The remote did not answer, so this is planned from Yeke's copy of the repo, last checked at %(checked)s. "
        "The edit is proved again before it is pushed."
    ),
    "other_binding": N_("The cluster %(cluster)s reads %(file)s too, so its reconciler will take this edit as well."),
    "undone": N_(
        "After the push, Yeke found %(object)s back in its old state, most likely because a reconciler undid the "
        "change. The change returns once the reconciler has the commit."
    ),
    "undone.delete": N_(
        "After the push, Yeke found that %(object)s exists again, most likely because a reconciler put it back. If the "
        "reconciler prunes, it deletes the object once it has the commit. Otherwise delete it again."
    ),
    "not_handed_over": N_(
        "Yeke could not hand %(object)s over to the reconciler, and will try again. "
        "Until then, a commit that changes or removes the same fields may not take effect."
    ),
    "moved_on": N_(
        "The cluster has since gone to %(value)s for %(field)s of %(object)s. This card commits the older value, "
        "which the next reconcile puts back. To keep the cluster's value, adopt it from drift instead."
    ),
    "moved_on.unknown": N_("The cluster did not answer, so Yeke could not check that it still has this change."),
    "not_reread": N_("Yeke could not check whether a reconciler has undone the change meanwhile."),
}
REMARKS = {
    "outside_grant": N_("What may lie outside your grants is hidden; an admin can read it."),
    "chain": N_("%(object)s comes from %(place)s."),
    "rollout.gone": N_("It is no longer in the cluster."),
    "rollout.no_details": N_("Yeke could not read its pods and events, so a stuck pod may go unnoticed."),
    "rollout.paused": N_("Its rollout is paused, so the pods change only once it is resumed."),
    "rollout.on_delete": N_("Its update strategy is OnDelete, so each pod changes only once it is deleted."),
    "rollout.pod": N_("The pod %(pod)s does not start. %(detail)s"),
    "rollout.condition": N_("The cluster reports: %(detail)s"),
    "followed.changed": N_("Operation %(operation)s has since changed %(what)s."),
    "followed.reverted": N_("Operation %(operation)s reverted the change to %(what)s."),
    "followed.retried": N_("Operation %(operation)s planned the commit again for %(what)s."),
    "followed.adopted": N_("Operation %(operation)s adopted the cluster's state of %(what)s."),
    "followed.acknowledged": N_("%(user)s acknowledged that the repo lacks the change to %(what)s."),
    "followed.found_in_repo": N_("A drift read has since found the change to %(what)s in the repo."),
    "followed.undone": N_(
        "The last drift read found %(object)s back in its old state, most likely because a reconciler undid the change."
    ),
    "pull_request.not_opened": N_(
        "Yeke could not open the pull request, and keeps trying. The commit is safe on %(branch)s."
    ),
    "pull_request.not_read": N_("Yeke could not update or read the pull request, so its state may be out of date."),
    "pull_request.conflict": N_("The branch %(branch)s is in conflict with %(base)s, and cannot be merged as it is."),
    "pull_request.no_reviewer": N_("Yeke could not ask %(name)s for a review."),
    "pull_request.no_labels": N_("Yeke could not add all of the labels."),
    "pull_request.no_merge": N_("The pull request is not set to merge when checks pass."),
    "followed.untracked": N_("No binding covers %(object)s any more, so Yeke does not compare it with a repo."),
}

WORDING = {**REMARKS, **engine.WORDING, **cluster.WORDING, **repos.WORDING, **TITLES, **PROBLEMS, **REASONS, **NOTES}


def say(message: Message) -> str:
    """Word a message in the reader's language."""
    return message.say(WORDING, gettext)
