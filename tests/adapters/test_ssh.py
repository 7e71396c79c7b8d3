import socket
import subprocess
import threading
from contextlib import suppress

import paramiko
import pytest

from app.adapters import programs, ssh


@pytest.mark.parametrize("key_type", ["ed25519", "rsa"])
def test_openssh_reads_a_generated_key_and_agrees_on_its_fingerprint(key_type, tmp_path):
    key = ssh.generate_key(key_type)
    (tmp_path / "key").touch(0o600)
    (tmp_path / "key").write_text(key.private)
    listed = subprocess.check_output([programs.find("ssh-keygen"), "-lf", tmp_path / "key"], text=True)
    assert ssh.fingerprint(key.public) in listed
    assert key.public.startswith(f"ssh-{key_type} ")
    assert key.public.endswith(" yeke-gitops")


def test_any_of_a_server_s_host_keys_is_found_by_its_fingerprint():
    keys = [paramiko.ECDSAKey.generate(), paramiko.RSAKey.generate(2048)]

    def serve(listener):
        with suppress(OSError):
            while True:
                server = paramiko.Transport(listener.accept()[0])
                for key in keys:
                    server.add_server_key(key)
                server.start_server(threading.Event(), paramiko.ServerInterface())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        address = listener.getsockname()
        assert ssh.fingerprint(ssh.host_key(*address)) == keys[0].fingerprint
        assert ssh.host_key_matching(*address, keys[1].fingerprint) == f"ssh-rsa {keys[1].get_base64()}"
        assert ssh.host_key_matching(*address, "SHA256:" + "A" * 43) is None
        listener.shutdown(socket.SHUT_RDWR)
