"""Which parameters of a stored message may be shown to someone who must not see the whole repo.

A sentence's own words say nothing about the repo, but its parameters may quote any file. So a parameter is hidden
unless it is listed here. List one only if it can name nothing but the viewer's own object, or where that is declared.
"""

# What the cluster said of the viewer's own request, and what they typed. All parameters of all variants are shown.
OPEN_CODES = {
    *("title", "bad_patch", "bad_name", "unknown_kind", "cluster_scoped", "goes_with_it", "server_context"),
    *("cluster_unreachable", "cluster_refused", "followed", "moved_on", "not_revertible"),
}

# Parameters -> the keys that show them. None is shown if the message's `object` lies outside the grant.
_KEYS_BY_PARAMETERS = {
    "file": """
        input.manifest input.removed input.appended input.new_file input.advised_file input.replicas input.images
        input.labels input.annotations input.patch input.generator input.literal input.env_file input.generator_file
        input.new_replicas input.new_images input.new_patch input.new_transformer input.delete_patch
        input.no_delete_patch input.resources anchor tag encrypted secret.update last_object generated_file
        unstated_values advised_values conflicting_declaration.exists side_effect.reference side_effect.values
        render_mismatch.outside_scope render_mismatch.unwritable render_mismatch.bare_key overridden_above.needed
        gap.name pins_value
    """,
    "field": """
        render_mismatch.field render_mismatch.other conflicting_declaration.absent conflicting_declaration.restored
    """,
    "field file": "placeholder overridden_above render_mismatch.undeclared_part",
    "field file version": "render_mismatch.version",
    "field value": "conflicting_declaration.value",
    "field template value": "not_a_value not_a_value.not_found not_a_value.no_switch render_mismatch.value",
    "file source value": """
        input.value secret.value placeholder.value not_a_value.extra not_a_value.no_file pins_value.file
        pins_value.chart
    """,
    "file folder path": "input.overlay overlay_referenced overlay_referenced.unwritable overlay_referenced.manifest",
    "file entry line": "uncertain_entry bot_marker",
    "file referrer": "dangling_reference",
    "file scaler autoscaler": "autoscaled autoscaled.live",
    "key name": """
        side_effect.name_hash side_effect.checksum side_effect.version side_effect.new_labels
        side_effect.new_annotations side_effect.annotation
    """,
    "port target": "implied_target_port",
    "place": "chain",
    "target count kinds": "still_in_use still_in_use.more still_in_use.unknown",
    "places": "ambiguous conflicting_declaration.twice gap.twice",
    "source": "helm_new_object no_place.not_produced no_place.excluded gap.pinned gap.unknown_input",
    "kind name": "controller_owned gap.kind gap.list",
    "kinds": "gap.unsearched",
    "repo": "several_repos several_repos.object unreachable.repo old_mirror.other",
    "program limit": """
        render_failed.program limit.time limit.memory limit.output limit.bytes limit.files unreadable_file.too_large
    """,
    "base branch checked operation": """
        proposed proposed.forecast proposed.waiting merged proposal_closed retried adopted superseded stale.superseded
        open_proposal last_push_refused old_mirror
        proposal_closed.rejected proposal_closed.merged_without proposal_closed.withdrawn pull_request.not_opened
        pull_request.conflict
    """,
    "server branch": """
        unreachable unreachable.timeout unreachable.no_host unreachable.no_connection unreachable.certificate
        unreachable.redirect unreachable.no_branch unreachable.empty host_key_changed push_refused
        push_refused.protected push_refused.lost_race push_refused.name_taken push_refused.unsigned
    """,
}
OPEN_PARAMETERS = {key: set(names.split()) for names, keys in _KEYS_BY_PARAMETERS.items() for key in keys.split()}

# These quote a whole Helm value, which may be a list or a map that serves other namespaces too.
SAID_INSTEAD = dict.fromkeys(("input.value_changed", "input.value_set", "input.value_removed"), "input.value")
