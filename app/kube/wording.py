from app.messages import N_

SLIPS = {
    "bad_text.tab": N_("Line %(line)s is indented with a tab, which YAML does not allow. Use spaces."),
    "bad_text.space": N_(
        "Line %(line)s has a no-break or other special space, as text copied from a web page or a chat often does. "
        "Replace each with a plain space."
    ),
    "bad_text.fence": N_("Line %(line)s is a Markdown fence (```). Keep only the YAML between the fences."),
    "bad_text.bom": N_(
        "Line %(line)s starts with an invisible byte order mark, left by joining files. Delete that character."
    ),
}
WORDING = {
    **SLIPS,
    "wrong_value.quantity": N_(
        "%(field)s is “%(value)s”, which is not a quantity. Write memory as in 512Mi or 2Gi, and CPU as in 250m or 2."
    ),
    "wrong_value.kind": N_("“%(value)s” is not a kind. Spell it as Kubernetes does, such as Deployment."),
    "wrong_value.name": N_("%(field)s is “%(value)s”. Use lower-case letters and digits, joined by “-” or “.”."),
    "wrong_value.int": N_("%(field)s takes a whole number. Write it without quotes or a unit."),
    "wrong_value.bool": N_("%(field)s takes true or false. Write it without quotes."),
    "wrong_value.str": N_("%(field)s takes a string. Put its value in quotes."),
    "bad_patch.type": N_("“%(type)s” is not a type of patch. Use strategic, merge or json."),
    "bad_patch.not_a_list": N_("A JSON patch is a list of operations. Send a list, or choose another type of patch."),
    "bad_patch.not_a_map": N_("This type of patch is a map of fields. Send a map, or choose the type json."),
    "bad_patch.no_object": N_("The patch leaves no object. To remove the object, delete it instead."),
    "bad_patch.operation": N_(
        "Operation %(number)s of the patch cannot be applied at “%(path)s”. Check its op, path and value."
    ),
    "bad_patch.directive": N_("The patch's directive “%(directive)s” has a value that it cannot take. Correct it."),
    "bad_patch.no_key": N_("An item of “%(list)s” in the patch has no “%(key)s”. Add it, to say which item is meant."),
    "bad_objects.unreadable": N_("This is not valid YAML or JSON. Correct line %(line)s: %(problem)s"),
    "bad_objects.incomplete": N_(
        "Object %(number)s has no %(part)s. Every object needs an apiVersion, a kind and a metadata.name."
    ),
}
