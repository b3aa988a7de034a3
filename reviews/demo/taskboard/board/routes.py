"""Which address does what."""

import re
from pathlib import Path

from board import pages
from board.store import Refused
from board.web import Response, redirect


def show_board(store, form):
    return Response(pages.board(store))


def add_task(store, form):
    store.add(form.get("title", ""), form.get("notes", ""))
    return redirect("/")


def move_task(store, form, task_id):
    store.move(int(task_id), form.get("column", ""))
    return redirect("/")


def stylesheet(store, form):
    return Response(Path(__file__).with_name("style.css").read_text(), content_type="text/css")


ROUTES = [
    ("GET", r"/", show_board),
    ("POST", r"/tasks", add_task),
    ("POST", r"/tasks/(\d+)/move", move_task),
    ("GET", r"/style\.css", stylesheet),
]


def handle(store, method, path, form):
    for route_method, pattern, route in ROUTES:
        match = re.fullmatch(pattern, path)
        if match and method == route_method:
            try:
                return route(store, form, *match.groups())
            except Refused as refusal:
                return Response(pages.problem(str(refusal)), status=400)
    return Response(pages.problem("There is no such page."), status=404)
