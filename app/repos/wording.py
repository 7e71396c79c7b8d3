"""What a remote's refusals and the connection test's findings mean, and how to mend them."""

from flask_babel import gettext

from app.messages import N_, Message, Wording

WORDING: Wording = {
    "unreachable": N_("The remote %(server)s could not be used. Check the remote's address. It said: “%(words)s”"),
    "unreachable.timeout": N_(
        "%(server)s did not answer in time. Check that it is running and that no firewall stands between it and Yeke."
    ),
    "unreachable.no_host": N_("The host name of %(server)s is not known. Check its spelling in the repo's remote."),
    "unreachable.no_connection": N_(
        "No git server answered at %(server)s. Check that it is running, and the remote's host and port. "
        "The error was: “%(words)s”"
    ),
    "unreachable.certificate": N_(
        "The certificate of %(server)s is not trusted. If a private authority issued it, add that authority's "
        "certificate to the repo's settings. The error was: “%(words)s”"
    ),
    "unreachable.redirect": N_(
        "%(server)s redirects to another address, and Yeke does not take its token there. "
        "Set the remote to the address that the provider shows for cloning."
    ),
    "unreachable.no_branch": N_(
        "The repo has no branch “%(branch)s”. Set the tracked branch to the one that the reconciler reads."
    ),
    "unreachable.empty": N_("The repo is empty. Push a first commit to “%(branch)s”."),
    "unreachable.mirror": N_(
        "Yeke could not use its local copy of the repo. Check the free space in its data folder, and try again. "
        "The error was: “%(words)s”"
    ),
    "unreachable.record_changed": N_("The repo's remote was changed while Yeke was connecting to it. Try again."),
    "host_key_changed": N_(
        "The host key of %(server)s is not the pinned one, so Yeke has stopped all traffic to it. An admin must get "
        "the new fingerprint from whoever runs the server, and type it on the repo's page."
    ),
    "key_refused": N_(
        "The provider does not know the deploy key: it was never added, or has been revoked. "
        "Add it to the repo there, with write access."
    ),
    "key_refused.other_repo": N_(
        "The provider knows the deploy key, but for another repo. Check the remote's path, or add the key to this "
        "repo, with write access."
    ),
    "key_refused.no_repo": N_(
        "The provider shows Yeke no repo at this path. Check the remote's path, and that the key or token was given "
        "access to this repo."
    ),
    "key_refused.expired": N_("The deploy key has expired at the provider. Rotate it on the repo's page."),
    "key_refused.token": N_(
        "The provider did not accept the token: it is missing, wrong, expired or revoked. "
        "Enter a new one in the repo's settings."
    ),
    "key_refused.forbidden": N_(
        "The token may not read this repo. Give it read and write access at the provider, which said: “%(words)s”"
    ),
    "key_refused.app": N_(
        "GitHub gave the App no token. Check its ID and private key, and that it is installed on this repo. "
        "GitHub said: “%(words)s”"
    ),
    "key_read_only": N_("The key can read the repo but not write to it. At the provider, give it write access."),
    "key_read_only.token": N_(
        "The token can read the repo but not write to it. Enter one with write access in the repo's settings."
    ),
    "key_read_only.archived": N_("The repo is archived, so nobody can write to it. Unarchive it at the provider."),
    "push_refused": N_(
        "The provider refused the push to “%(branch)s”. Check its rules for this repo. It said: “%(words)s”"
    ),
    "push_refused.protected": N_(
        "The branch “%(branch)s” is protected. Allow Yeke's key to push to it, or deliver by proposal. "
        "The provider said: “%(words)s”"
    ),
    "push_refused.secret": N_(
        "The provider found what looks like a secret in the commit and refused it, so Yeke has pushed it to no other "
        "branch. Move the value into a Secret, and replace it if it is a real one."
    ),
    "push_refused.unsigned": N_(
        "The branch “%(branch)s” takes only signed commits. Turn on “Sign commits” in the repo's settings, and add the "
        "signing key at the provider."
    ),
    "push_refused.rule": N_(
        "A rule of the repo forbids this commit's files, message or author. The provider said: “%(words)s”"
    ),
    "push_refused.lost_race": N_("Someone else pushed to “%(branch)s” first. Try again."),
    "push_refused.name_taken": N_(
        "The branch “%(branch)s” cannot be made, because its name collides with another branch's. "
        "Change the proposal prefix in the repo's settings."
    ),
    "push_refused.path": N_(
        "“%(path)s” cannot be written, because a link, a submodule, a folder or a file stands in its way. "
        "Make this change in the repo by hand."
    ),
    "forge.unreachable": N_("The provider's API did not answer. Check that it is running, and its address."),
    "forge.rate_limited": N_("The provider is limiting the rate of Yeke's requests."),
    "forge.not_ready": N_("The provider is not ready for that yet, or no checks are running."),
    "forge.certificate": N_(
        "The certificate of the provider's API is not trusted. If a private authority issued it, add that authority's "
        "certificate to the repo's settings."
    ),
    "forge.token": N_(
        "The provider's API did not accept the credential: it is wrong, expired or revoked. "
        "An admin can enter a new one in the repo's settings."
    ),
    "forge.forbidden": N_("The credential lacks the permission for this. The provider said: “%(words)s”"),
    "forge.not_found": N_(
        "The provider's API does not find that. Check the provider and the API address in the repo's settings, and "
        "that the credential has access to this repo. It said: “%(words)s”"
    ),
    "forge.redirect": N_(
        "The provider's API redirects, and Yeke does not send its token to another address. Check the API address, and "
        "whether the repo was renamed."
    ),
    "forge.not_api": N_("The answer is not that of the provider's API. Check the provider and the API address."),
    "forge.other_branch": N_("That number is another branch's pull request at the provider that the repo now names."),
    "forge.refused": N_("The provider refused: “%(words)s”"),
    "forge.unknown_label": N_("The repo has no label “%(labels)s”. Create it at the provider."),
    "forge.unknown_reviewer": N_("The provider has no such user or team."),
    "forge.unknown_provider": N_("Yeke cannot tell the provider from the remote. Choose it in the repo's settings."),
    "scope_is_file": N_("The scope “%(scope)s” is a file or a link. Set it to the folder that holds the manifests."),
    "scope_is_empty": N_(
        "There are no files under “%(scope)s” on “%(branch)s”. Check the scope's spelling and letter case."
    ),
    "test_interrupted": N_(
        "The test did not finish. Check that a Yeke worker is running and what its log says, then test again."
    ),
    "bad_remote": N_(
        "Enter the address that the provider shows for cloning: git@host:owner/repo.git, "
        "ssh://git@host:port/owner/repo.git or https://host/owner/repo.git."
    ),
    "bad_remote.http": N_("Plain http would send the token unencrypted. Use the https or SSH address."),
    "bad_remote.login": N_(
        "Leave the login out of the address, where everyone would see it. "
        "An HTTPS remote's token and user name have fields of their own."
    ),
}


def say(message: Message) -> str:
    return message.say(WORDING, gettext)
