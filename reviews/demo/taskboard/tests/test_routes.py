import unittest

from board.routes import handle
from board.store import Store


class RoutesTest(unittest.TestCase):
    def setUp(self):
        self.store = Store()
        self.task = self.store.add("Sow beans")

    def test_an_added_task_is_on_the_board(self):
        assert handle(self.store, "POST", "/tasks", {"title": "Water them"}).status == 303
        assert "Water them" in handle(self.store, "GET", "/", {}).body

    def test_a_task_needs_a_title(self):
        response = handle(self.store, "POST", "/tasks", {"title": " "})
        assert response.status == 400
        assert "A task needs a title." in response.body

    def test_what_a_user_typed_stays_text(self):
        self.store.add("<b>Weed</b>", "<i>Twice</i>")
        body = handle(self.store, "GET", "/", {}).body
        assert "&lt;b&gt;Weed" in body
        assert "&lt;i&gt;Twice" in body

    def test_a_task_moves_only_to_a_column_that_exists(self):
        assert handle(self.store, "POST", "/tasks/1/move", {"column": "done"}).status == 303
        assert handle(self.store, "POST", "/tasks/1/move", {"column": "later"}).status == 400
        assert self.task.column == "done"

    def test_an_unknown_task_is_refused(self):
        assert handle(self.store, "POST", "/tasks/9/move", {"column": "done"}).status == 400

    def test_an_unknown_address_is_not_found(self):
        assert handle(self.store, "GET", "/nowhere", {}).status == 404
