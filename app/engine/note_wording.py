"""Where an edit goes, and what a person should know before approving it."""

from app.messages import N_

WORDING = {
    "input.manifest": N_("the manifest in %(file)s"),
    "input.removed": N_("the declaration in %(file)s"),
    "input.restored": N_("the lines as they were before the reverted commit"),
    "input.appended": N_("a new document in %(file)s"),
    "input.new_file": N_("the new file %(file)s"),
    "input.advised_file": N_("the new file %(file)s, in a folder that the model suggested"),
    "unreadable_file": N_("Line %(line)s of %(file)s is not valid YAML or JSON: %(problem)s."),
    "unreadable_file.missing": N_("%(file)s is not in the repo, or is a link that leads to no file in it."),
    "unreadable_file.too_large": N_("%(file)s is larger than %(limit)s MB."),
    "unreadable_file.skipped": N_("A file was skipped, and references in it went unchecked; fix or exclude it."),
    "unreadable_file.more": N_("%(count)s more files were skipped. Narrow the scope, or exclude their folders."),
    "unreadable_file.others": N_(
        "%(count)s files that do not name what is being changed could not be read, such as %(names)s."
    ),
    "render_failed.others": N_(
        "%(count)s sources that do not name what is being changed do not render, such as %(names)s."
    ),
    "input.variable": N_("the variable %(name)s in %(file)s"),
    "input.set_parameter": N_("the ApplicationSet's parameter in %(file)s"),
    "unknown_input": N_("Its values also come from %(name)s, which only the cluster can read."),
    "side_effect.declared": N_("What %(object)s deploys changes with it. That is not shown here."),
    "inherited_by.clusters": N_(
        "%(source)s makes Applications for every cluster that it selects. Any of those that reads %(file)s gets the "
        "edit too."
    ),
    "render_failed.source": N_("%(source)s does not render and was skipped; fix or exclude it."),
    "conflicting_declaration.twice": N_("%(object)s is declared more than once: %(places)s."),
    "conflicting_declaration.exists": N_("%(object)s is being created, but %(file)s already declares it."),
    "conflicting_declaration.namesake": N_(
        "%(file)s has an object with the same name as %(object)s, but without a namespace. If that is the same object, "
        "set the default namespace of the source %(source)s and plan again."
    ),
    "conflicting_declaration.restored": N_(
        "%(object)s had another value for %(field)s than its declaration, and has it again. The repo does not gain it."
    ),
    "conflicting_declaration.absent": N_("Only the cluster has %(field)s of %(object)s so far; the repo will gain it."),
    "conflicting_declaration.value": N_(
        "The repo has %(value)s for %(field)s of %(object)s, which is neither the cluster's value nor the new one."
    ),
    "dangling_reference": N_("%(referrer)s in %(file)s still points at %(target)s, and is not edited."),
    "dangling_reference.uncertain": N_(
        "%(referrer)s in %(file)s may still point at %(target)s, and is not edited. Its namespace is uncertain; "
        "the source's default namespace would settle it."
    ),
    "dangling_reference.namespace": N_("%(referrer)s in %(file)s is still declared in %(target)s, and is not edited."),
    "dangling_reference.definition": N_("%(referrer)s in %(file)s still needs %(target)s, and is not edited."),
    "side_effect.name_hash": N_("%(object)s gets the new name %(name)s, and the references to it follow."),
    "side_effect.reference": N_(
        "The build no longer rewrites the references of %(object)s to what is deleted, so they fall back to the name "
        "and namespace that %(file)s states."
    ),
    "side_effect.checksum": N_("The annotation %(key)s of %(object)s changes too, which may restart its pods."),
    "side_effect.annotation": N_("The annotation %(key)s of %(object)s repeats the value, and changes with it."),
    "side_effect.version": N_("The label %(key)s of %(object)s changes too."),
    "side_effect.new_labels": N_("The build gives %(object)s the label %(key)s."),
    "side_effect.new_annotations": N_("The build gives %(object)s the annotation %(key)s."),
    "inherited_by.excluded": N_("The excluded source %(source)s also reads %(file)s, and inherits the edit."),
    "inherited_by.link": N_("The link %(link)s, outside the scope, also leads to %(file)s and inherits the edit."),
    "pins_value": N_(
        "%(object)s gets an image of its own, and no longer follows the one in %(file)s. Revert this change once the "
        "fix is released there."
    ),
    "pins_value.file": N_(
        "%(source)s gets its own %(value)s, and no longer follows the one in %(file)s. Revert this change once the "
        "fix is released there."
    ),
    "pins_value.chart": N_(
        "%(source)s gets its own %(value)s, so a new version of the chart no longer moves the image. Revert this "
        "change once the fix is released in the chart."
    ),
    "autoscaled": N_("%(scaler)s in %(file)s governs this field of %(object)s and may undo the change. Change it too."),
    "implied_target_port": N_(  # only on cards from version 0.1.0
        "The repo states no targetPort for port %(port)s of %(object)s, so a reconcile may move it from %(target)s "
        "to %(port)s. To keep it, state it in the repo."
    ),
    "suspended": N_("The repo suspends %(object)s, so Flux deploys the commit only once that is resumed."),
    "bot_marker": N_("A comment hands line %(line)s of %(file)s to a bot, which may overwrite the change."),
    "generated_file": N_("%(file)s says that it is generated, so the edit may be lost. Change its origin too."),
}
