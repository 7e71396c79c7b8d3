import hashlib
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's advice for Argon2id


def hash_password(password: str) -> str:
    return _hasher.hash(password)


def password_fits(password_hash: str | None, password: str) -> bool:
    """Check a password against its hash.

    It takes as long without a hash, so that timing does not tell which users exist.
    """
    try:
        return _hasher.verify(password_hash or _decoy(), password) and password_hash is not None
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return hash_password("decoy")


def hash_secret(secret: str) -> str:
    """Hash the random secret of a token or a login. Being random, it needs no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()
