"""What the Helm layout says."""

from app.messages import N_

WORDING = {
    "input.value": N_("%(value)s in %(file)s"),
    "input.value_changed": N_("%(value)s in %(file)s: %(old)s → %(new)s"),
    "input.value_set": N_("%(value)s in %(file)s: set to %(new)s"),
    "input.value_removed": N_("%(value)s in %(file)s: removed"),
    "unstated_values": N_(
        "The source's settings name no values file, so the edit goes to %(file)s, which also lies under %(others)s. "
        "To change one environment alone, name its file in the settings."
    ),
    "advised_values": N_(
        "The source's settings name no values file, and the model suggested %(file)s. Check that this cluster uses it, "
        "and name it in the settings."
    ),
    "side_effect.values": N_("%(object)s hands the chart its values from %(file)s, and changes with them."),
    "helm_new_object": N_(
        "%(object)s would belong to the chart %(source)s, and templates are never edited. Add it to the chart by hand."
    ),
    "not_a_value": N_(
        "No value was found that sets %(field)s of %(object)s. Change the template %(template)s, or what it reads."
    ),
    "not_a_value.not_found": N_(
        "%(template)s may take %(field)s of %(object)s from %(value)s, but no setting was found that renders it as it "
        "was applied. Edit the values by hand."
    ),
    "not_a_value.no_switch": N_(
        "No value was found that switches off %(object)s. Remove it from %(template)s by hand."
    ),
    "not_a_value.extra": N_(
        "The field follows the value %(value)s, which the extra values of %(source)s set. Change it where the "
        "reconciler gets it from, and in the source's settings."
    ),
    "not_a_value.fixed": N_("The field follows the value %(value)s, which %(place)s sets. Change it there by hand."),
    "render_failed.no_chart": N_("%(folder)s holds no chart. Correct the path."),
    "not_a_value.no_file": N_(
        "The field follows the value %(value)s, but %(source)s has no values file. Name one in the source's settings."
    ),
    "placeholder.value": N_(
        "The value %(value)s of %(source)s holds a ${…} placeholder. Change it where that is filled in."
    ),
    "secret.value": N_(
        "The field follows the value %(value)s, which also feeds a Secret and is therefore never written. "
        "Update %(file)s by hand."
    ),
    "render_mismatch.value": N_("In %(template)s the field follows %(value)s."),
    "render_failed.chart": N_(
        "The chart does not render. If it lacks a value, give values files or extra values in the source's settings."
    ),
    "render_failed.archive": N_("%(file)s is not a chart's archive, or unpacks to more than 100 MB. Package it again."),
    "render_failed.dependency": N_(
        "The dependency %(chart)s is not in %(folder)s/charts, and its repository is neither an address nor another "
        "chart in the repo. Vendor it, or fix Chart.yaml."
    ),
    "render_failed.version_range": N_(
        "The chart %(folder)s asks for %(chart)s %(version)s, which is no exact version. Commit its Chart.lock."
    ),
    "render_failed.no_values_file": N_("The values file %(file)s is not in the repo. Fix the source's settings."),
    "render_failed.not_values": N_("The values in %(file)s are not a mapping. Fix the file or the source's settings."),
    "render_failed.inner_path": N_("%(file)s has nothing at %(inner)s. Fix that path in the source's settings."),
    "render_failed.inner_path_twice": N_(
        "Several documents in %(file)s have %(inner)s. In the source's settings, start the path with the document's "
        "number, from 0, as in 1.%(inner)s."
    ),
    "render_failed.schema_file": N_(
        "A values schema of %(source)s refers to %(address)s, outside the chart. Copy that part into the schema."
    ),
    "render_failed.chart_unreachable": N_(
        "The chart repository %(repository)s did not answer: %(problem)s. Check its address, and try again. A private "
        "certificate authority goes under Chart logins on the repo's page."
    ),
    "render_failed.chart_silent": N_(
        "The chart repository %(repository)s did not answer in time. Check that no firewall stands between it and Yeke."
    ),
    "render_failed.chart_refused": N_(
        "The chart repository %(repository)s refused access. An admin can give its username and password under Chart "
        "logins on the repo's page."
    ),
    "render_failed.chart_unencrypted": N_(
        "%(repository)s leads on to a plain http address, where Yeke does not take a login. Correct the external "
        "address in the registry's own configuration."
    ),
    "render_failed.chart_missing": N_(
        "%(repository)s has no %(chart)s %(version)s. Check the address, name and version where the chart is named."
    ),
    "render_failed.chart_range": N_(
        "The chart %(chart)s is asked for as “%(version)s”, which is neither a version nor a range. Name one, or a "
        "digest."
    ),
    "render_failed.chart_filter": N_(
        "The tags of the chart %(chart)s are filtered by “%(filter)s”, which is not a regular expression. Correct "
        "semverFilter in its OCIRepository."
    ),
    "render_failed.chart_address": N_(
        "The chart %(chart)s has no usable address. Its repository must start with https://, http:// or oci://, and "
        "hold neither a login nor “..”."
    ),
    "render_failed.chart_damaged": N_(
        "What %(repository)s sent for %(chart)s is too large, malformed, or does not match its checksum. Check that "
        "the address is that of a chart repository."
    ),
    "remote_input.chart": N_(
        "The chart %(chart)s is kept at %(repository)s. Allow the network in the repo's record, or vendor the chart."
    ),
    "remote_input.schema": N_(
        "A values schema of %(source)s refers to %(address)s. Allow the network in the repo's record."
    ),
}
