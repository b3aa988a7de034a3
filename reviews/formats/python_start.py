"""Proposes the command that serves a Python project's app on 127.0.0.1:$PORT."""

import re

from reviews.formats.python_setup import PythonManifests
from reviews.formats.tree import Tree

_MANAGE = ".venv/bin/python manage.py"
# The files in which an app is usually made.
_APP_FILES = ("app.py", "main.py", "wsgi.py", "server.py", "app/main.py", "app/__init__.py")


def start_command(tree: Tree, manifests: PythonManifests) -> str:
    """Return the command, or an empty string if the files do not show for certain how to serve."""
    if is_django(tree):
        return _django(tree)
    if manifests.installs("flask") and (flask := _flask(tree, manifests)):
        return flask
    return _fastapi(tree, manifests)


def is_django(tree: Tree) -> bool:
    """Whether there is a manage.py that is Django's. Some Flask apps have one of their own."""
    return "manage.py" in tree.paths and "flask" not in tree.text("manage.py").lower()


def django_settings(tree: Tree) -> tuple[str, str]:
    """Return the name of the settings module that manage.py uses, and the text of the settings.

    Where that module is one of several in a package, the text is that of them all.
    """
    named = re.search(r"""SETTINGS_MODULE["'][],\s=]+["']([\w.]+)["']""", tree.text("manage.py"))
    if not named:
        return "", ""
    path = named[1].replace(".", "/")
    files = tree.named(f"{path}.py", f"{path}/*.py")
    if "/settings/" in path:
        files = tree.named(f"{path.rpartition('/')[0]}/*.py")
    return named[1], "\n".join(map(tree.text, files))


def collecting_static_files(tree: Tree, command: str) -> str:
    """Put `collectstatic` before a command, if Django cannot render a page without its manifest."""
    settings = django_settings(tree)[1]
    if re.search(r"(?m)^[^#\n]*ManifestStaticFilesStorage", settings):
        return f"{_MANAGE} collectstatic --noinput && {command}"
    return command


def _django(tree: Tree) -> str:
    module, settings = django_settings(tree)
    prepare = collecting_static_files(tree, f"{_MANAGE} migrate --noinput")
    serve = f"{_MANAGE} runserver --noreload 127.0.0.1:$PORT"
    is_debug = re.findall(r"(?m)^\s*DEBUG *= *(\S*)", settings) == ["True"]
    hosts = re.findall(r"(?m)^\s*ALLOWED_HOSTS\b(.*)", settings)
    if not module or (is_debug and hosts in ([], [" = []"])):
        return f"{prepare} && {serve}"
    if not is_debug and "django.contrib.staticfiles" in settings and "collectstatic" not in prepare:
        serve += " --insecure"  # Without DEBUG, static files are served only on request.
    # The browser and previews use names under localhost, which the project's own list may lack.
    local = f'from {module} import *; ALLOWED_HOSTS = [".localhost", "127.0.0.1"]'
    return (
        f"{prepare} && echo '{local}' > \"$TMPDIR/served_settings.py\" && "
        f'PYTHONPATH="$TMPDIR:$PYTHONPATH" {serve} --settings served_settings'
    )


def _flask(tree: Tree, manifests: PythonManifests) -> str:
    named = re.search(r"(?m)^FLASK_APP=([\w./:]+)\s*$", tree.text(".flaskenv"))
    app = named[1] if named else _app_module(tree, r"app(lication)? *= *Flask\(|def create_app\(")
    if not app:
        return ""
    flask = f"FLASK_APP={app} .venv/bin/flask"
    serve = f"{flask} run --no-reload --host 127.0.0.1 --port $PORT"
    has_migrations = manifests.installs("flask-migrate") and "migrations/env.py" in tree.paths
    return f"{flask} db upgrade && {serve}" if has_migrations else serve


def _fastapi(tree: Tree, manifests: PythonManifests) -> str:
    module = _app_module(tree, r"app(: *FastAPI)? *= *FastAPI\(")
    if not (module and (manifests.installs("uvicorn") or manifests.installs("fastapi[standard]"))):
        return ""
    return f".venv/bin/python -m uvicorn {module}:app --host 127.0.0.1 --port $PORT"


def _app_module(tree: Tree, definition: str) -> str:
    """Return the name of the first usual module that has this definition at its top level."""
    for path in _APP_FILES:
        if re.search(rf"(?m)^({definition})", tree.text(path)):
            return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
    return ""
