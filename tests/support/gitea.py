"""A real Gitea on loopback, and what people and their CI do there."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx2

from tests.support import programs
from tests.support.servers import steady_port

# The first to sign up is the administrator. The bot only has write access.
OWNER, BOT, PASSWORD = "owner", "bot", "only-for-this-run"
SCOPES = ("write:repository", "write:issue")
SETTINGS = """
RUN_MODE = prod
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[repository]
ROOT = {folder}/repositories
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
DISABLE_GIT_HOOKS = true
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""
# Cheaper than the defaults, with pages so short that a few items fill several.
FOR_TESTS = """
[database]
SQLITE_JOURNAL_MODE = MEMORY
SQLITE_TIMEOUT = 20000
[security]
PASSWORD_HASH_ALGO = pbkdf2$2$16
[oauth2]
JWT_SIGNING_ALGORITHM = HS256
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
REPO_INDEXER_ENABLED = false
[actions]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 3
"""


def until(look, seconds=30):
    """Gitea does much of its work after it has answered."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "Gitea did not get there in time."
        time.sleep(0.2)
    return found


@contextmanager
def serving(program=None, settings=FOR_TESTS):
    program = program or programs.locate("gitea")
    port = steady_port()
    # Not one of pytest's folders, which only their owner can enter.
    with tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / "app.ini").write_text(SETTINGS.format(folder=folder, port=port) + settings)
        path = f"{Path(shutil.which('git')).parent}:/usr/bin:/bin"
        how = {"env": {"HOME": name, "PATH": path}, "cwd": folder}
        if os.getuid() == 0:  # Gitea refuses to run as root.
            how |= {"user": "nobody", "env": {**how["env"], "USER": "nobody"}}
            # That user may be unable to reach the program where it is.
            program = shutil.copy(program, folder / "gitea")
            _hand_over(folder)
        command = [program, "--config", folder / "app.ini", "web"]
        with (
            (folder / "output").open("w") as log,
            subprocess.Popen(command, stdout=log, stderr=log, **how) as server,
            httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
        ):

            def answers():
                assert server.poll() is None, (folder / "output").read_text()
                with suppress(httpx2.TransportError):
                    return http.get("/api/v1/version").is_success

            try:
                until(answers, 60)
                yield Gitea(http, folder)
            finally:
                server.kill()


def _hand_over(folder):
    if os.getuid() == 0:
        for path in (folder, *folder.rglob("*")):
            shutil.chown(path, "nobody")


class Gitea:
    def __init__(self, http, folder):
        self.http, self.folder, self.numbers = http, folder, count(1)
        self.address = str(http.base_url).rstrip("/")
        for user in (OWNER, BOT):
            self.sign_up(user)
        self.token, self.owner_token = self.new_token(BOT), self.new_token(OWNER)

    def sign_up(self, user):
        # The command line could do this too, but would start the program again each time.
        form = {"user_name": user, "email": f"{user}@example.com"}
        self.http.post("/user/sign_up", data=form | {"password": PASSWORD, "retype": PASSWORD})
        self.http.cookies.clear()

    def ask(self, method, path, fields=None, user=OWNER):
        response = self.http.request(method, f"/api/v1{path}", json=fields, auth=(user, PASSWORD))
        assert response.is_success, f"{response.status_code} {response.text}"
        return response.json() if response.content else None

    def new_token(self, user=BOT, scopes=SCOPES):
        fields = {"name": f"token-{next(self.numbers)}", "scopes": scopes}
        return self.ask("POST", f"/users/{user}/tokens", fields, user)["sha1"]

    def host(self, source, private=True):
        """A new repository with the branches of the local one at `source`."""
        name = f"repo-{next(self.numbers)}"
        path = self.folder / "repositories" / OWNER / f"{name}.git"
        # Adopted from the disk, since a push starts the program again for each of its hooks.
        clone = ["git", "clone", "--quiet", "--bare", "--no-hardlinks", "--dissociate"]
        subprocess.run([*clone, "--template=", source, path], check=True)
        _hand_over(path.parent)
        self.ask("POST", f"/admin/unadopted/{OWNER}/{name}")
        # Spare the starts that do nothing: `update` guards only refs/pull, and Gitea's own
        # pushes are let through at once.
        (path / "hooks/update").unlink()
        for hook in (path / "hooks/pre-receive", path / "hooks/post-receive"):
            skip = '\n[ "$GITEA_INTERNAL_PUSH" = true ] && exit\n'
            hook.write_text(hook.read_text().replace("\n", skip, 1))
        hosted = Hosted(self, f"{OWNER}/{name}")
        hosted.ask("PATCH", "", {"private": private})
        hosted.ask("PUT", f"/collaborators/{BOT}", {"permission": "write"})
        return hosted


class Hosted:
    """One repository. `url` and `token` are the bot's, and the methods act as its owner."""

    def __init__(self, gitea, name):
        self.gitea, self.name, self.token = gitea, name, gitea.token
        self.page = f"{gitea.address}/{name}"
        self.url = self.page.replace("://", f"://{BOT}:{self.token}@") + ".git"

    def ask(self, method, path, fields=None):
        return self.gitea.ask(method, f"/repos/{self.name}{path}", fields)

    def protect(self, branch="main", checks=("ci",), approvals=0, up_to_date=False):
        rule = {"rule_name": branch, "enable_push": False, "required_approvals": approvals}
        rule |= {"enable_status_check": bool(checks), "status_check_contexts": checks}
        self.ask("POST", "/branch_protections", rule | {"block_on_outdated_branch": up_to_date})

    def status(self, commit, state="success", name="ci"):
        self.ask("POST", f"/statuses/{commit}", {"state": state, "context": name})

    def pull(self, number):
        return self.ask("GET", f"/pulls/{number}")

    def settle(self, number):
        """Wait until Gitea has found that the request does not conflict."""
        until(lambda: self.pull(number)["mergeable"])

    def open(self, branch, title, body=""):
        return self.ask(
            "POST", "/pulls", {"head": branch, "base": "main", "title": title, "body": body}
        )

    def our_status(self, commit):
        statuses = self.ask("GET", f"/commits/{commit}/status")["statuses"] or []
        return next((each["status"] for each in statuses if each["context"] == "harnessweb"), None)

    def approve(self, number):
        self.ask("POST", f"/pulls/{number}/reviews", {"event": "APPROVED"})

    def merge(self, number, method="merge"):
        """Any push sets Gitea checking for conflicts, during which it says to try later."""
        url, auth = f"/api/v1/repos/{self.name}/pulls/{number}/merge", (OWNER, PASSWORD)
        until(lambda: self.gitea.http.post(url, json={"Do": method}, auth=auth).is_success)
        return self.pull(number)["merge_commit_sha"]

    def close(self, number):
        self.ask("PATCH", f"/pulls/{number}", {"state": "closed"})

    def comments(self, number):
        return [comment["body"] for comment in self.ask("GET", f"/issues/{number}/comments")]

    def tip(self, branch="main"):
        """Empty if there is no such branch."""
        refs = {ref["ref"]: ref["object"]["sha"] for ref in self.ask("GET", "/git/refs")}
        return refs.get(f"refs/heads/{branch}", "")
