"""What the kustomize layout says."""

from app.messages import N_

WORDING = {
    "input.replicas": N_("`replicas` entry in %(file)s"),
    "input.images": N_("`images` entry in %(file)s"),
    "input.labels": N_("the labels in %(file)s"),
    "input.annotations": N_("the annotations in %(file)s"),
    "input.patch": N_("the patch in %(file)s"),
    "input.generator": N_("the generator in %(file)s"),
    "input.literal": N_("a generator's literal in %(file)s"),
    "input.env_file": N_("a generator's env file, %(file)s"),
    "input.generator_file": N_("a generator's file, %(file)s"),
    "input.replacement": N_("the source of a replacement:"),
    "input.new_replicas": N_("a new `replicas` entry in %(file)s"),
    "input.new_images": N_("a new `images` entry in %(file)s"),
    "input.new_patch": N_("a new patch in %(file)s"),
    "input.new_transformer": N_("a new patch under `transformers`, in %(file)s"),
    "input.delete_patch": N_("a new delete patch in %(file)s"),
    "input.no_delete_patch": N_("the removal of the delete patch in %(file)s"),
    "input.resources": N_("`resources` entry in %(file)s"),
    "input.overlay": N_("the whole overlay %(folder)s"),
    "overridden_above": N_(
        "%(file)s, above the scope, sets %(field)s of %(object)s, so an edit in the scope would not hold. "
        "Widen the scope, or edit that file by hand."
    ),
    "overridden_above.needed": N_(
        "%(file)s, above the scope, names %(object)s and would not build without it. "
        "Widen the scope, or edit that file by hand."
    ),
    "overridden_above.hash": N_(
        "%(file)s, above the scope, changes the content of a generated object, and with it the hash in its name, "
        "so Yeke cannot tell whether that is %(object)s. Widen the scope, or edit by hand."
    ),
    "not_declared.component": N_(
        "Nothing that the repo builds declares %(object)s. %(file)s names it, in a component that no kustomization "
        "includes. If the reconciler adds that component, edit it by hand."
    ),
    "overlay_referenced": N_(
        "%(folder)s cannot be removed, because %(file)s, outside the scope, includes it. "
        "Keep the overlay, or remove that reference by hand first."
    ),
    "overlay_referenced.declared": N_(
        "%(folder)s cannot be removed, because %(file)s tells the reconciler to deploy it. Keep the overlay."
    ),
    "render_failed.chart_twice": N_(
        "%(file)s inflates a chart, and is included under two namespaces. Give the chart's entry a namespace."
    ),
    "overlay_referenced.unwritable": N_("%(folder)s cannot be removed, because its reference cannot."),
    "overlay_referenced.manifest": N_(
        "%(path)s cannot be removed, because %(file)s, outside the scope, lists it. Widen the scope, or edit by hand."
    ),
    "remote_input.kustomize": N_(
        "%(file)s refers to %(address)s. Allow the network in the repo's record, or copy that base into the repo."
    ),
    "render_failed.no_kustomization": N_("%(folder)s holds no kustomization."),
    "render_failed.not_there": N_("%(file)s refers to %(path)s, which is neither a file nor a kustomization."),
    "render_failed.outside_repo": N_(
        "%(file)s refers to %(path)s, which leads out of the repo or into a loop of symlinks."
    ),
    "render_failed.load_restricted": N_(
        "%(file)s reads %(path)s, outside its own folder. If your reconciler allows that, as Flux does, "
        "allow it in the source's settings."
    ),
    "render_failed.withheld": N_(
        "kustomize refused it. Its error could quote a Secret, so run `kustomize build %(folder)s` to read it."
    ),
    "render_failed.plugin": N_("%(file)s needs the plugin %(plugin)s, and plugins are never run."),
    "render_failed.plugin_unread": N_(
        "%(file)s has a generator or transformer whose configuration is remote, rewritten or not valid YAML, "
        "so what it reads cannot be checked. Keep it as a plain file in the repo."
    ),
    "unreadable_file.parent": N_(
        "A kustomization above the scope was skipped, so its namespace, name prefix and references went unchecked."
    ),
    "uncertain_entry": N_(
        "An entry under `%(entry)s` in %(file)s applied to %(object)s. It might serve something else, so it stays."
    ),
    "last_object": N_("%(object)s is the last object of %(file)s. You can remove the whole overlay too."),
    "inherited_by.root": N_("%(source)s, outside the scope, builds on %(file)s and inherits the edit."),
}
