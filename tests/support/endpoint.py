"""An HTTP server on loopback that records what it is sent."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def endpoint(respond):
    """`respond(request)` gives a status, a body and perhaps headers. The endpoint has `url` and `requests`."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            request = SimpleNamespace(method=self.command, path=self.path, headers=dict(self.headers), body=body)
            seen.append(request)
            status, content, *headers = respond(request)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content if isinstance(content, bytes) else content.encode())

        do_HEAD = do_PATCH = do_PUT = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=seen)
        finally:
            server.shutdown()
