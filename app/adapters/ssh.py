"""Makes Yeke's own SSH keys, and asks a server for its host keys without logging in."""

import base64
import hashlib
import logging
import socket
from typing import Literal, NamedTuple

from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

KeyType = Literal["ed25519", "rsa"]

COMMENT = "yeke-gitops"
TIMEOUT = 5  # seconds
HOST_KEY_FAMILIES = (
    ("ssh-ed25519",),
    ("ecdsa-sha2-nistp256",),
    ("ecdsa-sha2-nistp384",),
    ("ecdsa-sha2-nistp521",),
    ("rsa-sha2-512", "rsa-sha2-256"),
)

logging.getLogger("paramiko").setLevel(logging.CRITICAL)  # it logs a trace for each failure that it also raises


class KeyPair(NamedTuple):
    private: str
    public: str  # one line, as providers want it pasted


def generate_key(key_type: KeyType = "ed25519") -> KeyPair:
    key = rsa.generate_private_key(65537, 3072) if key_type == "rsa" else ed25519.Ed25519PrivateKey.generate()
    private = key.private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    public = key.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    return KeyPair(private.decode(), f"{public.decode()} {COMMENT}")


def fingerprint(public_key: str) -> str:
    """Return a key's fingerprint, as `ssh-keygen -l` prints it and providers publish it."""
    digest = hashlib.sha256(base64.b64decode(public_key.split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


def host_key(host: str, port: int) -> str:
    """Return the server's best host key, as "type base64". Raises OSError if no SSH server answers there."""
    key = _ask(host, port, [name for family in HOST_KEY_FAMILIES for name in family])
    if key is None:
        raise ConnectionError("the server offers only outdated SSH algorithms")
    return key


def host_key_matching(host: str, port: int, wanted: str) -> str | None:
    """Return the host key with that fingerprint. A server has keys of several types, and its owner may publish any."""
    offered = (_ask(host, port, list(family)) for family in HOST_KEY_FAMILIES)
    return next((key for key in offered if key and fingerprint(key) == wanted), None)


def _ask(host: str, port: int, algorithms: list[str]) -> str | None:
    import paramiko  # 10 MB that most processes never need

    with socket.create_connection((host, port), TIMEOUT) as sock, paramiko.Transport(sock) as transport:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        transport.get_security_options().key_types = algorithms
        try:
            transport.start_client(timeout=TIMEOUT)
            key = transport.get_remote_server_key()
        except paramiko.ssh_exception.IncompatiblePeer:
            return None
        except (paramiko.SSHException, EOFError) as error:
            raise ConnectionError("no SSH server answered") from error
    return f"{key.get_name()} {key.get_base64()}"
