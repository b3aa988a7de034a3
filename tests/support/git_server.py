"""A git host on loopback that wants a password, with Git LFS's batch API and a store in memory."""

import json
import os
import subprocess
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import psutil

PASSWORD = "p@ss-of-the-git-host"


class GitServer(ThreadingHTTPServer):
    """Serves the bare repositories in a folder."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.lfs_files, self.command_lines, self.paths = folder, {}, set(), []
        self.address = f"http://127.0.0.1:{self.server_port}"
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def url(self, name):
        return self.address.replace("//", f"//ada:{PASSWORD.replace('@', '%40')}@") + f"/{name}"

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                self.server.command_lines.add(" ".join(child.cmdline()))
        self.server.paths.append(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        if (
            self.headers["authorization"]
            != f"Basic {b64encode(f'ada:{PASSWORD}'.encode()).decode()}"
        ):
            self._send(401, {"WWW-Authenticate": "Basic"}, b"")
        elif self.path.endswith("/objects/batch"):
            self._send(
                200, {"Content-Type": "application/vnd.git-lfs+json"}, self._batch(json.loads(body))
            )
        elif self.path.startswith("/lfs/"):
            self._send(200, {}, self.server.lfs_files.setdefault(self.path[5:], body))
        else:
            self._git(body)

    do_POST = do_PUT = do_GET  # noqa: N815

    def _batch(self, asked):
        def answer(file):
            if asked["operation"] == "download" and file["oid"] not in self.server.lfs_files:
                return file | {"error": {"code": 404, "message": "Object does not exist"}}
            link = {"href": f"{self.server.address}/lfs/{file['oid']}"}
            return file | {"actions": {asked["operation"]: link}}

        return json.dumps({"objects": list(map(answer, asked["objects"]))}).encode()

    def _git(self, body):
        path, _, query = self.path.partition("?")
        env = {
            "PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "ada", "REQUEST_METHOD": self.command,
            "PATH_INFO": path, "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("content-type", ""),
            "GIT_PROTOCOL": self.headers.get("git-protocol", ""),
        }  # fmt: skip
        said = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
        head, _, content = said.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self._send(int(headers.pop("Status", "200")[:3]), headers, content)

    def _send(self, status, headers, content):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
