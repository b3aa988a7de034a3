"""Landing by pull request, on the stand-in for GitHub. Git itself is a folder on disk."""

from reviews.forges import connect
from reviews.git.origin import Origin
from reviews.models import Project
from tests.support.github import TOKEN, GitHub


def test_a_request_for_a_folder_of_a_monorepo_gets_that_folders_status(harness, monkeypatch):
    harness.repo.commit({"web/a.js": ""})
    harness.configure(folder="web", test_command="true")
    harness.submit({"web/b.js": ""}, "inside")
    harness.configure(landing="github")
    publish = Origin.publish

    def publish_and_tell_the_host(origin, clone, branch, over, tip, commit):
        publish(origin, clone, branch, over, tip, commit)
        github.branches[branch] = commit

    with GitHub() as github:
        monkeypatch.setattr(Project, "forge", connect("github", github.url, TOKEN))
        monkeypatch.setattr(Origin, "publish", publish_and_tell_the_host)
        harness.merge("inside")

    (pull,) = github.pulls
    statuses = github.statuses[pull["head"]["sha"]]
    assert {name: each["state"] for name, each in statuses.items()} == {"harnessweb/web": "success"}
