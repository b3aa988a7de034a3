import pytest

from reviews.formats.python_setup import PythonManifests
from reviews.formats.python_start import start_command
from reviews.formats.tree import Tree

MANAGE = "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'shop.settings')"
FLASK_RUN = ".venv/bin/flask run --no-reload --host 127.0.0.1 --port $PORT"


def start(files):
    tree = Tree(files, lambda path: files.get(path, ""))
    return start_command(tree, PythonManifests(tree))


def test_a_new_django_project_is_migrated_and_served():
    files = {"manage.py": MANAGE, "shop/settings.py": "DEBUG = True\nALLOWED_HOSTS = []\n"}

    assert start(files) == (
        ".venv/bin/python manage.py migrate --noinput && "
        ".venv/bin/python manage.py runserver --noreload 127.0.0.1:$PORT"
    )


def test_django_is_made_to_answer_to_localhost():
    settings = "DEBUG = True\nALLOWED_HOSTS = ['shop.example']"
    command = start({"manage.py": MANAGE, "shop/settings.py": settings})

    assert 'from shop.settings import *; ALLOWED_HOSTS = [".localhost"' in command
    assert command.endswith("$PORT --settings served_settings")


def test_django_serves_static_files_even_without_debug():
    settings = "DEBUG = env('DEBUG')\nINSTALLED_APPS = ['django.contrib.staticfiles']"
    assert "--insecure" in start({"manage.py": MANAGE, "shop/settings/base.py": settings})


@pytest.mark.parametrize(
    ("requirements", "files", "expected"),
    [
        ("Flask", {"app.py": "app = Flask(__name__)"}, f"FLASK_APP=app {FLASK_RUN}"),
        (
            "flask\nFlask-Migrate",
            {".flaskenv": "FLASK_APP=a.py", "migrations/env.py": "", "manage.py": "import flask"},
            f"FLASK_APP=a.py .venv/bin/flask db upgrade && FLASK_APP=a.py {FLASK_RUN}",
        ),
        ("flask", {"main.py": "print(1)"}, ""),
        (
            "fastapi[standard]",
            {"app/main.py": "app = FastAPI()"},
            ".venv/bin/python -m uvicorn app.main:app --host 127.0.0.1 --port $PORT",
        ),
        ("fastapi", {"main.py": "app = FastAPI()"}, ""),
    ],
)
def test_other_apps_are_served_if_their_server_is_installed(requirements, files, expected):
    assert start({"requirements.txt": requirements, **files}) == expected
