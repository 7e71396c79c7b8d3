"""What surrounds Yeke in a company: nginx with a private authority's certificate, and a proxy for the way out."""

import os
import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from types import SimpleNamespace

from app.adapters import programs
from app.demo import keys
from app.server.process import Process

NGINX = """
{user} daemon off; master_process off; pid {folder}/pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path {folder}/tmp; proxy_temp_path {folder}/tmp;
  fastcgi_temp_path {folder}/tmp; scgi_temp_path {folder}/tmp; uwsgi_temp_path {folder}/tmp;
  ssl_certificate {folder}/server.crt; ssl_certificate_key {folder}/server.key;
  {servers}
}}
"""


@contextmanager
def nginx(folder, locations_by_port):
    """Gives the file of the authority behind its certificate."""
    keys.write_certificates(folder)
    servers = [f"server {{ listen 127.0.0.1:{port} ssl;\n{text}\n}}" for port, text in locations_by_port.items()]
    user = f"user root {folder.group()};" if os.geteuid() == 0 else ""  # its default group may not exist
    (folder / "nginx.conf").write_text(NGINX.format(user=user, folder=folder, servers="\n".join(servers)))
    process = Process("nginx", [programs.find("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"], folder / "log")
    process.start()
    try:
        process.wait_until((folder / "pid").exists)
        yield folder / "ca.crt"
    finally:
        process.stop()


@contextmanager
def outbound_proxy(ports):
    """Tunnels to these ports on loopback, and nowhere else. It has `url`, and `asked`, the set of `host:port`."""
    asked = set()

    class Tunnel(StreamRequestHandler):
        def handle(self):
            target = self.rfile.readline().split()[1].decode()
            while self.rfile.readline().strip():
                pass
            asked.add(target)
            if port := {f"127.0.0.1:{port}": port for port in ports}.get(target):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as far:
                    self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                    _relay({self.connection: far, far: self.connection})

    with ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_address[1]}", asked=asked)
        finally:
            server.shutdown()


def _relay(other_end):
    while True:
        for end in select.select(list(other_end), [], [])[0]:
            if not (data := end.recv(65536)):
                return
            other_end[end].sendall(data)
