import pytest

from reviews.workflow.admin import try_commands
from tests.support import app


@pytest.mark.parametrize(
    ("start", "said"),
    [(app.START, "Every command works"), ("exit 3", "Start: The start command exited with 3.")],
)
def test_the_start_command_is_tried_too(harness, start, said):
    harness.repo.commit({"index.html": app.page("Hello")})
    harness.configure(test_command="true", start_command=start)
    job = try_commands.request(harness.project)
    harness.work()
    job.refresh_from_db()
    assert said in job.message
