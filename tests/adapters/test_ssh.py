import socket
import subprocess
import threading
from contextlib import suppress
from types import SimpleNamespace

import paramiko
import pytest

from app.adapters import programs, ssh
from app.adapters.git import Access, GitError, Mirror


@pytest.mark.parametrize("key_type", ["ed25519", "rsa"])
def test_openssh_reads_a_generated_key_and_agrees_on_its_fingerprint(key_type, tmp_path):
    key = ssh.generate_key(key_type)
    (tmp_path / "key").touch(0o600)
    (tmp_path / "key").write_text(key.private)
    listed = subprocess.check_output([programs.find("ssh-keygen"), "-lf", tmp_path / "key"], text=True)
    assert ssh.fingerprint(key.public) in listed
    assert key.public.startswith(f"ssh-{key_type} ")
    assert key.public.endswith(" yeke-gitops")


@pytest.fixture
def server():
    """Offers the host keys in `keys`, and lets nobody in."""

    def serve():
        with suppress(OSError):
            while True:
                transport = paramiko.Transport(listener.accept()[0])
                for key in server.keys:
                    transport.add_server_key(key)
                transport.start_server(threading.Event(), Doorman())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = SimpleNamespace(address=listener.getsockname(), keys=[])
        threading.Thread(target=serve, daemon=True).start()
        yield server
        listener.shutdown(socket.SHUT_RDWR)


class Doorman(paramiko.ServerInterface):
    def get_allowed_auths(self, username):
        return "publickey"


def test_any_of_a_server_s_host_keys_is_found_by_its_fingerprint(server):
    ecdsa, rsa = server.keys = [paramiko.ECDSAKey.generate(), paramiko.RSAKey.generate(2048)]
    assert ssh.fingerprint(ssh.host_key(*server.address)) == ecdsa.fingerprint
    assert ssh.host_key_matching(*server.address, rsa.fingerprint) == f"ssh-rsa {rsa.get_base64()}"
    assert ssh.host_key_matching(*server.address, "SHA256:" + "A" * 43) is None


def test_a_second_type_of_host_key_is_no_change_until_the_pinned_one_goes(server, tmp_path):
    server.keys = [paramiko.RSAKey.generate(2048)]
    remote = f"ssh://git@127.0.0.1:{server.address[1]}/a/b.git"
    mirror = Mirror(tmp_path / "mirror.git", Access(remote, ssh.generate_key().private, ssh.host_key(*server.address)))
    server.keys.append(paramiko.ECDSAKey.generate())
    with pytest.raises(GitError, match="key_refused"):  # so it got past the host check
        mirror.remote_heads()
    del server.keys[0]
    with pytest.raises(GitError, match="host_key_changed"):
        mirror.remote_heads()
