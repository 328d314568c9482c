"""The HTTP server that plays a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripted_model.script import Refuse, Request, Say, Shell
from scripted_model.wires import BY_PATH_END


class ScriptedModel(ThreadingHTTPServer):
    """`script` is a list of replies, used in order, or a function from a Request to a reply.

    An entry of the list may be such a function too. Requests that offer no tools, such as one for
    a title, are answered without the script and left out of `requests`.
    """

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = script if callable(script) else list(script)
        self.requests = []
        # How many replies have reported usage, those left out of `requests` included.
        self.served = 0
        self._errors = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        if self._errors:
            raise self._errors[0]

    def reply_to(self, request):
        if not request.tools:
            return Say("Scripted")
        self.requests.append(request)
        try:
            entry = self.script if callable(self.script) else self._next_entry()
            return entry(request) if callable(entry) else entry
        except Exception as error:
            self._errors.append(error)
            return Say("The script failed.")

    def _next_entry(self):
        return self.script.pop(0) if self.script else Say("The script has ended.")

    def handle_error(self, request, client_address):
        """A killed agent hangs up in the middle of a reply."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        wire = next((wire for end, wire in BY_PATH_END.items() if path.endswith(end)), None)
        if wire is None:
            return self.do_GET()
        body = json.loads(data)
        request = Request(wire.host, body, list(wire.messages(body)), wire.tools(body))
        reply = self.server.reply_to(request)
        if isinstance(reply, Refuse):
            return self._refuse(reply)
        self.server.served += 1
        if isinstance(reply, Shell):
            reply = wire.shell(reply.command, request.tools)
        events = wire.events(reply, body)
        return self._send(200, "text/event-stream", "".join(map(_server_sent, events)))

    def do_GET(self):
        self._refuse(Refuse(404, "not scripted"))

    def do_CONNECT(self):
        """As the CLIs' proxy: nothing is passed on."""
        self._refuse(Refuse(403, "the tests stay on loopback"))

    def _refuse(self, refusal):
        error = {"type": "api_error", "code": refusal.status, "message": refusal.message}
        self._send(
            refusal.status, "application/json", json.dumps({"type": "error", "error": error})
        )

    def _send(self, status, content_type, text):
        data = text.encode()
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _server_sent(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
