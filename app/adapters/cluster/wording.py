from app.kube.wording import SLIPS
from app.messages import N_

WORDING = {
    **SLIPS,
    "cluster_unreachable": N_(
        "Yeke could not connect to the cluster at %(server)s. Check that it is running and can be reached from Yeke's "
        "host."
    ),
    "cluster_unreachable.timeout": N_("The cluster at %(server)s did not answer in time. Try again in a moment."),
    "cluster_unreachable.dropped": N_("The connection to the cluster at %(server)s broke off. Try again in a moment."),
    "cluster_unreachable.tls": N_(
        "No trusted connection could be made to %(server)s (%(detail)s). "
        "Ask an admin to check the address and the certificate authority in the cluster's kubeconfig."
    ),
    "cluster_unreachable.failing": N_(
        "The cluster at %(server)s answered with an error: %(detail)s. Try again in a moment."
    ),
    "cluster_unreachable.not_kubernetes": N_(
        "What answered at %(server)s (status %(status)s) is not a Kubernetes API server. "
        "Ask an admin to check the address in the cluster's kubeconfig."
    ),
    "cluster_unreachable.removed": N_("The cluster %(name)s was removed from Yeke, with its credentials."),
    "cluster_refused": N_("The cluster refused: %(detail)s"),
    "cluster_refused.credentials": N_(
        "The cluster does not accept Yeke's credentials; they may have expired. Ask an admin to replace its kubeconfig."
    ),
    "cluster_refused.value": N_("The cluster refused a value."),
    "cluster_refused.forbidden": N_("The cluster does not allow this: %(detail)s"),
    "unknown_kind": N_("The cluster has no kind “%(kind)s”. Check the spelling, or install its definition first."),
    "bad_name": N_(
        "“%(name)s” cannot name an object or a namespace: a name is not empty, “.” or “..”, and has no slash or "
        "percent sign."
    ),
    "bad_name.no_namespace": N_("A %(kind)s lives in a namespace. Say which."),
    "kubeconfig.syntax": N_(
        "This is not valid YAML (line %(line)s). Paste the whole kubeconfig, with its indentation."
    ),
    "kubeconfig.shape": N_(
        "This is not a complete kubeconfig: “%(field)s” is missing or malformed. "
        "Paste the output of “kubectl config view --minify --flatten”."
    ),
    "kubeconfig.command": N_(
        "This kubeconfig uses “%(field)s”, which would run a program on Yeke's host. Use a service account's token, "
        "or have the cluster added to the server's own kubeconfig (YEKE_KUBECONFIG)."
    ),
    "kubeconfig.path": N_(
        "This kubeconfig uses “%(field)s”, which would read a file on Yeke's host. "
        "“kubectl config view --minify --flatten” puts certificates inline; a token goes in “token”."
    ),
    "kubeconfig.unsupported": N_("This kubeconfig uses “%(field)s”, which Yeke cannot honour. Remove it."),
    "kubeconfig.no_context": N_(
        "This kubeconfig does not say which context to use. Set “current-context” to one of its contexts."
    ),
    "kubeconfig.missing_entry": N_(
        "The context refers to “%(name)s”, which is not under “%(section)s”. Paste the whole kubeconfig."
    ),
    "kubeconfig.server": N_(
        "The kubeconfig's “server” must be an https address, such as https://cluster.example:6443."
    ),
    "kubeconfig.proxy": N_("The kubeconfig's “proxy-url” must be an http or https address."),
    "kubeconfig.no_credentials": N_(
        "This kubeconfig has no credentials. Its user needs a token, or a client certificate with its key."
    ),
    "kubeconfig.redacted": N_(
        "The credentials in this kubeconfig were blanked out by kubectl. Print it with “kubectl config view --minify "
        "--flatten”."
    ),
    "kubeconfig.token": N_(
        "The kubeconfig's token has spaces, line breaks or other characters that no token has. Copy it again."
    ),
    "kubeconfig.authority": N_("“certificate-authority-data” is not a certificate in base64. Copy it again, whole."),
    "kubeconfig.client_certificate": N_(
        "“client-certificate-data” and “client-key-data” must be a certificate and its own unencrypted key, "
        "both in base64. Copy them again, whole."
    ),
    "server_context.plugin": N_(
        "The credential plugin of the context “%(context)s” failed. Try again; if it goes on failing, Yeke's log has "
        "the plugin's error."
    ),
    "server_context": N_(
        "The context “%(context)s” could not be loaded from the server's own configuration. "
        "Ask whoever runs Yeke to check YEKE_KUBECONFIG and YEKE_IN_CLUSTER."
    ),
}
