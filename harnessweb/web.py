"""The web server: gunicorn, on a socket that the supervisor has opened."""

import gc
import sys
from importlib import import_module
from wsgiref.types import WSGIApplication

from gunicorn.app.base import BaseApplication

from harnessweb.supervisor import end_with_supervisor


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, socket_number: int) -> None:
        self._options = {
            "bind": f"fd://{socket_number}",
            "worker_class": "gthread",
            # Twenty reviewers keep one process busy. The two share what is preloaded.
            "workers": 2,
            "preload_app": True,
            "threads": 8,
            # Longer than the time between a page's polls, so that none meets a closing connection.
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

        # Each process would otherwise import these by itself, while a page waits.
        for name in ("harnessweb.urls", "pydantic.type_adapter", "markdown_it"):
            import_module(name)
        # Keep Django's objects out of full garbage collections, which stop every thread.
        gc.freeze()
        return application


if __name__ == "__main__":
    Server(int(sys.argv[1])).run()
