"""The web server: gunicorn, on a socket that the supervisor has opened."""

import gc
import os
import sys
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from harnessweb.supervisor import end_with_supervisor


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, socket_number: int) -> None:
        self._options = {
            "bind": f"fd://{socket_number}",
            "worker_class": "gthread",
            # On a database server each query gives up the interpreter, and then waits for it.
            "workers": 2 if os.environ.get("DATABASE_URL") else 1,
            "threads": 8,
            # Longer than pages wait between polls, or one could meet a connection as it closes.
            "keepalive": 75,
            "graceful_timeout": 1,
            "loglevel": "warning",
            "control_socket_disable": True,
            "when_ready": lambda arbiter: end_with_supervisor(),
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        gc.set_threshold(20_000)
        from harnessweb.wsgi import application

        # A full collection stops every thread, and would go through all of Django each time.
        gc.freeze()
        return application


if __name__ == "__main__":
    Server(int(sys.argv[1])).run()
