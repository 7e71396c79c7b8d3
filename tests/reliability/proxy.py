"""A TCP proxy on loopback that can lose a server's reply."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Proxy(socketserver.ThreadingTCPServer):
    """Once `has_landed()` is true, the next reply is dropped with its connection, and `is_down` is `stays_down`."""

    daemon_threads = True

    def __init__(self, target_port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self._target = self.server_address[1], ("127.0.0.1", target_port)
        self.is_down, self.lost = False, 0
        self.lose_reply(lambda: False)
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def lose_reply(self, has_landed, stays_down=False):
        self._has_landed, self._stays_down = has_landed, stays_down

    def finish_request(self, client, _address):
        with suppress(OSError), socket.create_connection(self._target) as server:
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(65536)
                if not data or self.is_down or (source is server and self._loses()):
                    return
                (client if source is server else server).sendall(data)

    def _loses(self):
        if not self._has_landed():
            return False
        self.is_down, self.lost, self._has_landed = self._stays_down, self.lost + 1, lambda: False
        return True

    def __exit__(self, *_):
        self.is_down = True
        self.shutdown()
        self.server_close()
