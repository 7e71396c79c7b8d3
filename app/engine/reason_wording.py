"""Why a change was, or was not, reflected."""

from app.messages import N_

_NOT_SEARCHED = N_("%(object)s was not found, but %(source)s could not be searched.")
_SKIPPED = N_("%(object)s may be declared in %(file)s, which could not be read. Mend that file, or edit it by hand.")

WORDING = {
    "reflected": N_("With this edit the repo renders the change, and everything else as before."),
    "already_in_repo": N_("The repo already says this, so there is nothing to write."),
    "held_back": N_(
        "This could be written, but a plan is one commit and %(object)s cannot be. Mend that, or plan this alone."
    ),
    "controller_owned": N_(
        "%(object)s is controlled by %(kind)s %(name)s, so there is nothing to look for in the repo."
    ),
    "not_declared": N_("Nothing in the repo declares %(object)s. The repo may need updating by hand."),
    "not_declared.namespace": N_(
        "Nothing in the repo declares %(object)s. %(file)s has a namesake without a namespace, which counts as being "
        "in %(namespace)s. If that is this object, set the default namespace of the source %(source)s."
    ),
    "no_place": N_("No source in the repo is clearly the place for %(object)s. Add it by hand, or narrow the scope."),
    "no_place.not_produced": N_(
        "Added to %(source)s, %(object)s would not come out as it was created. Add it to the repo by hand."
    ),
    "no_place.excluded": N_("%(object)s belongs in %(source)s, which is excluded. Add it by hand, or include that."),
    "secret.create": N_("%(object)s is not added, because Secret values never go into git. Declare it your usual way."),
    "secret.update": N_("%(object)s is not written, because Secret values never go into git. Update %(file)s by hand."),
    "ambiguous": N_("%(object)s is declared more than once: %(places)s. Remove one, exclude it, or narrow the scope."),
    "ambiguous.changed_twice": N_("The plan changes %(object)s more than once. Make that one change."),
    "anchor": N_(
        "The place in %(file)s involves a YAML anchor, alias or merge key, so an edit could change a second place. "
        "Edit it by hand."
    ),
    "tag": N_("The place in %(file)s lies under a YAML tag, which may change its meaning. Edit it by hand."),
    "encrypted": N_("%(file)s is encrypted with SOPS, and any edit would break its signature. Edit it with sops."),
    "encrypted.identity": N_("%(object)s may be in %(file)s, where SOPS hides even the name. Edit it with sops."),
    "placeholder": N_("%(field)s in %(file)s holds a ${…} placeholder. Change the value where it is filled in."),
    "placeholder.identity": N_(
        "%(object)s may be the object in %(file)s whose name or namespace is a ${…} placeholder. Edit it by hand."
    ),
    "render_mismatch": N_("No edit was found that makes the repo render this change to %(object)s. Edit it by hand."),
    "render_mismatch.no_effect": N_("The edit that was tried has no effect on %(object)s. Edit the repo by hand."),
    "render_mismatch.field": N_(
        "With the edit, %(field)s of %(object)s would not come out as it was applied. Edit the repo by hand."
    ),
    "render_mismatch.other": N_(
        "The edit would also change %(field)s of %(object)s in %(source)s. Add that to the plan, or edit by hand."
    ),
    "render_mismatch.added": N_("The edit would also add %(object)s. Edit the repo by hand."),
    "render_mismatch.removed": N_("The edit would also remove %(object)s. Add that to the plan, or edit by hand."),
    "render_mismatch.broke": N_("With the edit, the source would no longer render."),
    "render_mismatch.unprovable": N_(
        "The edit would reach %(source)s, which does not render, so it cannot be proved. Mend or exclude that source."
    ),
    "render_mismatch.outside_scope": N_("The edit belongs in %(file)s, outside the scope. Widen it, or edit by hand."),
    "render_mismatch.unwritable": N_("%(file)s cannot be edited there without touching more. Edit it by hand."),
    "render_mismatch.bare_key": N_(
        "%(file)s has the key %(key)s without quotes, which the cluster gets as %(read)s. Put it in quotes first."
    ),
    "render_mismatch.version": N_(
        "%(file)s declares the object as %(version)s, where %(field)s may not exist or may mean something else. "
        "Move the declaration to the cluster's version, or edit it by hand."
    ),
    "render_mismatch.undeclared_part": N_(
        "%(field)s is not in %(file)s as it is in the cluster, and a part of it cannot be written alone. "
        "Declare it first, or change whatever adds it."
    ),
    "render_failed": N_("A file that the edit needs could not be read."),
    "render_failed.not_searched": _NOT_SEARCHED,
    "remote_input.not_searched": _NOT_SEARCHED,
    "limit.not_searched": _NOT_SEARCHED,
    "render_failed.skipped": _SKIPPED,
    "limit.skipped": _SKIPPED,
    "render_failed.submodule": N_(
        "%(path)s is a git submodule, and those are not fetched. Exclude it if it declares nothing for this cluster."
    ),
    "render_failed.program": N_("%(program)s said: %(problem)s"),
    "render_failed.missing": N_("The renderer cannot be run: %(problem)s"),
    "limit.time": N_("%(program)s took more than %(limit)s seconds. Try again, or split the source."),
    "limit.memory": N_("%(program)s needed more than %(limit)s MB of memory. Split the source."),
    "limit.output": N_("%(program)s printed more than %(limit)s MB. Split the source."),
    "limit.bytes": N_("The scope holds more than %(limit)s MB of YAML and JSON. Narrow it, or exclude folders."),
    "limit.files": N_("The scope holds %(count)s files, and at most %(limit)s are read. Narrow the scope."),
}
