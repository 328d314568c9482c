"""The loopback server. The bare repository reports its pushes here, so all writes are in order."""

import contextlib
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from fake_forge.github import SCHEMA, GitHub
from fake_forge.gitlab import GitLab
from fake_forge.world import ACCOUNT, FORK, Refusal, World, git

FORGES = {"github": GitHub, "gitlab": GitLab}
_PUSH_HOOK = """#!/usr/bin/env bash
while read -r old new ref; do
    exec 3<>/dev/tcp/127.0.0.1/{port}
    printf 'GET /pushed?ref=%s&commit=%s HTTP/1.0\\r\\n\\r\\n' "$ref" "$new" >&3
    cat <&3 >/dev/null
done
"""


def bad_gateway():
    return Refusal(502, "Bad Gateway")


def rate_limit(seconds):
    return Refusal(429, "API rate limit exceeded", {"Retry-After": seconds})


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        url = urlsplit(self.path)
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))) or self._chunks()
        try:
            if text and "json" not in self.headers.get("Content-Type", ""):
                raise Refusal(415, "Unsupported Media Type")
            body = json.loads(text) if text else {}
            answer = self.server.forge.answer(
                self.command, url.path, dict(parse_qsl(url.query)), body
            )
            self._send(302 if "Location" in answer[1] else 200, *answer)
        except Refusal as refusal:
            self._send(refusal.status, {"message": str(refusal)}, refusal.headers)

    do_GET = do_POST = do_PUT = respond

    def _chunks(self):
        text = b""
        while self.headers.get("Transfer-Encoding") and (size := int(self.rfile.readline(), 16)):
            text += self.rfile.read(size + 2)[:-2]
        return text

    def _send(self, status, answer, headers):
        is_text = isinstance(answer, str)
        data = (answer if is_text else json.dumps(answer)).encode()
        kind = "text/plain" if is_text else "application/json"
        # A test may have killed the client by now.
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {
                "Content-Type": kind,
                "Content-Length": len(data),
                **headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


class FakeForge(World):
    def __init__(self, name, directory):
        api = FORGES[name]
        if not shutil.which(api.program) or not SCHEMA.exists():
            pytest.skip(f"needs {api.program} and GitHub's schema: run .ci/install/forges.sh")
        super().__init__(directory / "forge.git", api.head_ref)
        self._server = HTTPServer(("127.0.0.1", 0), _Handler)
        self._server.forge = self
        self.name, self.api = name, api(self, self._server.server_port)
        self.url = f"http://{self.api.host}/{self.api.path}.git"
        self.requests = 0
        # May raise a Refusal, in which case the request has no effect.
        self.before_request = lambda: None
        self.environment = self._environment(directory)
        self._make_bare(directory)

    def _environment(self, directory):
        """All that gh and glab get, with an empty HOME. The only way out is this server."""
        proxy = f"http://127.0.0.1:{self._server.server_port}"
        return {
            "PATH": os.environ["PATH"],
            "TMPDIR": str(directory),
            "HTTP_PROXY": proxy,
            "HTTPS_PROXY": proxy,
            # Each client lives for one request, and collecting its garbage is a third of its time.
            "GOGC": "off",
            "GOMAXPROCS": "1",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GLAB_CHECK_UPDATE": "false",
            **self.api.settings,
        }

    def _make_bare(self, directory):
        git(directory, "init", "-q", "--bare", "--initial-branch=main", str(self.bare))
        self.hook("post-receive", _PUSH_HOOK.format(port=self._server.server_port))

    def hook(self, name, script):
        path = self.bare / "hooks" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(script)
        path.chmod(0o755)
        return path

    def serve_as_origin_of(self, checkout):
        git(checkout, "config", f"url.{self.bare}.insteadOf", self.url)
        git(checkout, "remote", "add", "origin", self.url)
        git(checkout, "push", "-q", "origin", "HEAD:refs/heads/main")
        git(checkout, "remote", "set-head", "origin", "main")
        self.writes.clear()

    def fork_as_origin_of(self, checkout):
        """As after `gh repo fork`: the project is `upstream`, where this account may only read."""
        self.fork, url = self.bare.with_name("fork.git"), f"http://{self.api.host}/{FORK}.git"
        git(checkout, "clone", "-q", "--bare", str(self.bare), str(self.fork))
        shutil.copytree(self.bare / "hooks", self.fork / "hooks", dirs_exist_ok=True)
        git(checkout, "remote", "rename", "origin", "upstream")
        git(checkout, "config", f"url.{self.fork}.insteadOf", url)
        git(checkout, "remote", "add", "-f", "origin", url)
        self.members.discard(ACCOUNT)

    def answer(self, method, path, query, body):
        if path == "/pushed":
            self.see_pushes()
            kind = "push" if query["commit"].strip("0") else "delete"
            self.wrote(kind, query["ref"].removeprefix("refs/heads/"), query["commit"])
            return "", {}
        self.requests += 1
        self.before_request()
        return self.api.answer(method, path, query, body)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
