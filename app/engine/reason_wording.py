"""Why a change was, or was not, reflected."""

from app.messages import N_

_NOT_SEARCHED = N_("%(object)s was not found, but %(source)s could not be searched.")
_SKIPPED = N_("%(object)s may be declared in %(file)s, which could not be read. Fix that file, or edit it by hand.")

WORDING = {
    "reflected": N_("With this edit, the repo renders this change and no other."),
    "already_in_repo": N_("The repo already says this, so there is nothing to write."),
    "held_back": N_(
        "This could be written, but a plan is one commit and %(object)s cannot be. Fix that, or plan this alone."
    ),
    "restart": N_("The change only restarts %(object)s. A restart is not kept in the repo."),
    "controller_owned": N_(
        "%(object)s is controlled by %(kind)s %(name)s, so there is nothing to look for in the repo."
    ),
    "not_declared": N_("Nothing in the repo declares %(object)s. The repo may need updating by hand."),
    "not_declared.namespace": N_(
        "Nothing in the repo declares %(object)s. %(file)s has an object of that name without a namespace, which "
        "counts as being in %(namespace)s. If that is this object, set the default namespace of the source %(source)s."
    ),
    "several_repos": N_(
        "The edit for %(object)s belongs in the repo %(repo)s, and other edits of this plan in another. "
        "A plan is one commit, so split it."
    ),
    "several_repos.object": N_(
        "The edits for %(object)s belong in several repos (%(repo)s). A plan is one commit, so change its fields "
        "in separate plans."
    ),
    "unreachable.repo": N_("So Yeke could not look in the repo %(repo)s."),
    "not_declared.artifact": N_("Its files are at %(address)s, which is not a git repo."),
    "not_declared.source": N_("Nothing in this repo declares %(object)s. It may come from %(source)s."),
    "not_declared.other_repo": N_(
        "Its files are at %(address)s. Add that repo to the binding, or this address to a bound repo's record."
    ),
    "not_declared.circle": N_("It is one of the declarations that lead to it, and is followed only once."),
    "not_tracked.skipped": N_(
        "The field comes from %(object)s, which has %(mark)s, so Flux would not apply a change to it. Remove that "
        "mark, or change both the repo and that object by hand."
    ),
    "not_tracked.source": N_("A commit would not reach %(source)s."),
    "not_tracked": N_(
        "It deploys the revision %(revision)s, and Yeke commits to %(branch)s. Make the change in that revision, or "
        "let it follow the branch."
    ),
    "unexplained": N_(
        "The reconciler set %(field)s of %(object)s to a value that %(source)s does not render, and did not lately. "
        "Something that Yeke does not know decides it, and would undo the change. Name the binding's entry, or state "
        "the source's values."
    ),
    "overridden_above.declaration": N_(
        "The edit belongs in %(place)s, in %(file)s, outside the scope. Widen the scope, or edit that file by hand."
    ),
    "overridden_above.file": N_("The edit belongs in %(file)s, outside the scope. Widen it, or edit by hand."),
    "ambiguous.values": N_(
        "Nothing says which values the chart %(source)s is deployed with, so Yeke cannot tell where %(object)s is "
        "decided. These could be the ones: %(files)s. Name the right one in the binding."
    ),
    "ambiguous.deployments": N_(
        "Two declarations deploy %(object)s, and need different edits: %(places)s. Name this cluster's entry in the "
        "binding."
    ),
    "ambiguous.destination": N_(
        "%(object)s is deployed to several clusters: %(places)s. Name this cluster's destination in the entry."
    ),
    "placeholder.variable": N_(
        "The field follows the variable %(name)s of %(source)s, which Yeke cannot set: its value may come from the "
        "cluster, or a function changes it. Change it where it is defined."
    ),
    "render_mismatch.null": N_(
        "With the edit, %(field)s of %(object)s would be null, which Kubernetes reads as zero or as empty text. "
        "Remove the value by hand from the file that sets it."
    ),
    "render_mismatch.other_cluster": N_(
        "The edit would also change %(source)s, which this cluster's entry does not lead to. Edit the repo by hand, or "
        "exclude that folder if nothing deploys it."
    ),
    "render_failed.manifest": N_("One of its files cannot be read."),
    "render_failed.no_folder": N_("The repo has no folder %(folder)s. Correct the path."),
    "render_failed.declaration": N_("The declaration has no usable %(field)s. Correct it."),
    "render_failed.argocd_plugin": N_("An Argo CD plugin renders it, and plugins are never run."),
    "render_failed.jsonnet": N_("%(file)s is Jsonnet, which Yeke does not evaluate."),
    "render_failed.values_elsewhere": N_(
        "Some of its values are at %(address)s. Add that repo to the binding, or this address to a bound repo's record."
    ),
    "render_failed.no_source_object": N_(
        "The repo does not declare the %(kind)s %(name)s that it refers to. State its chart in the binding."
    ),
    "render_failed.no_values_key": N_("%(name)s has no key %(key)s. Correct valuesKey."),
    "render_failed.artifact": N_(
        "No ArtifactGenerator in the repo makes the artifact %(name)s of whole folders of one source, so its files are "
        "not known."
    ),
    "render_failed.substitution": N_(
        "With its variables filled in, %(object)s in %(file)s is no longer valid YAML. Correct the variable's value."
    ),
    "render_failed.set_generator": N_(
        "Its %(generator)s generator needs a provider or the cluster, and is not followed. Add the folders that it "
        "deploys as sources."
    ),
    "render_failed.set_repo": N_(
        "Its git generator reads %(address)s. Add that repo to the binding, or this address to a bound repo's record."
    ),
    "render_failed.set_revision": N_("Its git generator reads the revision %(revision)s, and not the tracked branch."),
    "render_failed.set_labels": N_(
        "Its cluster generator selects by labels. Give this cluster's labels in the binding's entry."
    ),
    "render_failed.set_destination": N_(
        "It has settings for clusters by name. Give this cluster's name as the destination of the binding's entry."
    ),
    "render_failed.set_matrix": N_("A matrix generator takes exactly two generators. Correct it."),
    "render_failed.set_template": N_("Its template cannot be evaluated: %(problem)s"),
    "render_failed.set_parameter": N_("Its template asks for %(text)s, which no generator gives. Correct it."),
    "limit.applications": N_("It generates more than %(limit)s Applications. Split it."),
    "limit.depth": N_("Declarations are followed %(limit)s levels deep, and this one lies deeper."),
    "limit.sources": N_("The declarations lead to more than %(limit)s sources. Name a narrower entry."),
    "limit.unsettled": N_("The declarations keep changing each other's inputs. Name a narrower entry."),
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
        "The edit would reach %(source)s, which does not render, so it cannot be proved. Fix or exclude that source."
    ),
    "render_mismatch.outside_scope": N_("The edit belongs in %(file)s, outside the scope. Widen it, or edit by hand."),
    "render_mismatch.unwritable": N_(
        "%(file)s cannot be edited at that place without changing other text too. Edit it by hand."
    ),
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
