"""The web server: gunicorn, on a socket that the supervisor has opened."""

import gc
import sys
from importlib import import_module
from wsgiref.types import WSGIApplication

from django.template.loader import get_template
from django.urls import reverse
from gunicorn.app.base import BaseApplication

from harnessweb import assets
from harnessweb.supervisor import end_with_supervisor

_MOST_USED_TEMPLATES = ("*.html", "parts/*.html", "review/*.html")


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
        gc.disable()
        from harnessweb.wsgi import application

        _load_what_pages_need()
        # A garbage collection stops every thread. With Django's own objects left out, and few new
        # ones between two collections, each takes only some milliseconds.
        gc.freeze()
        gc.set_threshold(4_000)
        gc.enable()
        return application


def _load_what_pages_need() -> None:
    """Do once what each process would otherwise do by itself, while its first pages wait."""
    for name in ("pydantic.type_adapter", "markdown_it"):
        import_module(name)
    reverse("inbox")
    templates = assets.FOLDER / "templates"
    for pattern in _MOST_USED_TEMPLATES:
        for file in templates.glob(pattern):
            get_template(file.relative_to(templates).as_posix())


if __name__ == "__main__":
    Server(int(sys.argv[1])).run()
