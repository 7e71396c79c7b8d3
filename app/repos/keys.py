"""A repo's deploy key and its rotation, its signing key, and the pin of a new host key."""

from functools import partial

from flask_babel import gettext as _
from sqlalchemy import update

from app.accounts.models import User
from app.adapters import ssh
from app.adapters.git import GitError
from app.messages import Message
from app.platform import audit
from app.platform.db import session
from app.platform.errors import Conflict, Invalid, Unavailable
from app.repos import connection
from app.repos.forms import HostKey, NewKey
from app.repos.models import HostPin, Provider, Repo
from app.repos.providers import provider_of
from app.repos.wording import say


def generate(repo: Repo, key_type: ssh.KeyType | None) -> ssh.KeyPair:
    return ssh.generate_key(key_type or ("rsa" if provider_of(repo) is Provider.AZURE_DEVOPS else "ed25519"))


def provide_signing_key(actor: User | None, repo: Repo) -> None:
    """Not the deploy key: old commits must still verify after a rotation."""
    if repo.sign_commits and not repo.signing_public_key:
        key = generate(repo, None)
        repo.signing_private_key, repo.signing_public_key = key
        audit.record(actor, "repo.signing_key_created", repo.name, key=ssh.fingerprint(key.public))


def start_rotation(actor: User | None, repo: Repo, new: NewKey) -> None:
    """The connection test ends it, by passing with the new key."""
    _require_ssh(repo)
    if repo.next_public_key:  # it may already have been added at the provider
        raise Conflict(_("A new key is already waiting. Add it at the provider and test, or discard it."))
    key = generate(repo, new.key_type)
    repo.next_private_key, repo.next_public_key = key
    repo.forget_test()
    audit.record(actor, "repo.rotation_started", repo.name, key=ssh.fingerprint(key.public))
    session.commit()


def cancel_rotation(actor: User | None, repo: Repo, shown: str | None = None) -> None:
    """Discard the waiting key. `shown` is the fingerprint of the one that a page offered to discard."""
    if not repo.next_public_key:
        raise Conflict(_("No new key is waiting. It has been discarded, or has already taken over."))
    if shown not in (None, ssh.fingerprint(repo.next_public_key)):
        raise Conflict(_("Someone else changed the same thing just now. Reload, and try again if need be."))
    audit.record(actor, "repo.rotation_cancelled", repo.name, key=ssh.fingerprint(repo.next_public_key))
    repo.next_private_key = repo.next_public_key = None
    repo.forget_test()
    session.commit()


def pin_typed_fingerprint(actor: User | None, repo: Repo, typed: HostKey) -> None:
    """What the server offers is only ever compared, so that nobody can accept it by copying."""
    _require_ssh(repo)
    try:
        key = connection.ask_server(repo.address, partial(ssh.host_key_matching, wanted=typed.fingerprint))
    except GitError as error:
        raise Unavailable(say(error.message)) from None
    if key is None:
        audit.record(actor, "repo.fingerprint_refused", repo.name)
        session.commit()
        raise Invalid(
            fingerprint=_(
                "The server does not offer a key with this fingerprint, so nothing was stored. Check it with whoever "
                "runs the server. If it is right, someone may be standing between Yeke and the server."
            )
        )
    old = repo.host_fingerprint
    pin = update(Repo).filter_by(id=repo.id, remote=repo.remote)
    pin = pin.values(host_key=key, typed_host_key=key, host_key_changed=False)
    if session.scalar(pin.returning(Repo.id)) is None:
        raise Conflict(say(Message("unreachable.record_changed")))
    session.add(HostPin(remote=repo.remote, host_key=key))
    repo.forget_test()
    audit.record(actor, "repo.host_pinned", repo.name, fingerprint=typed.fingerprint, old=old)
    session.commit()


def _require_ssh(repo: Repo) -> None:
    if not repo.address.is_ssh:
        raise Conflict(_("This repo's remote is HTTPS, so it has a token and no keys. Change that in its settings."))
