"""Django's settings. What a user can set is read from the environment, at the top."""

import hashlib
import socket
from typing import Any
from urllib.parse import urlsplit

import environ
from django.utils.functional import lazy
from django.utils.module_loading import import_string

from harnessweb import assets, home
from reviews import limits

env = environ.Env()

DATA_FOLDER = home.FOLDER
PUBLIC_URL = env.str("HARNESSWEB_URL", default="").rstrip("/")
DATABASE_URL = env.str("DATABASE_URL", default="")
REDIS_URL = env.str("REDIS_URL", default="")
# With SQLite there is only one, and it needs no name.
MACHINE = env.str("HARNESSWEB_MACHINE", default=socket.gethostname() if DATABASE_URL else "")
CACHE_DAYS = env.float("HARNESSWEB_CACHE_DAYS", default=30)
CACHE_GB = env.float("HARNESSWEB_CACHE_GB", default=20)
PROXY_USER_HEADER = env.str("HARNESSWEB_PROXY_USER_HEADER", default="")
PROXY_SECRET = env.str("HARNESSWEB_PROXY_SECRET", default="")
PREVIEW_DOMAIN = env.str("HARNESSWEB_PREVIEW_DOMAIN", default="localhost")
LOG_FORMAT = env.str("HARNESSWEB_LOG_FORMAT", default="text").lower()
LOG_LEVEL = env.str("HARNESSWEB_LOG_LEVEL", default="info" if LOG_FORMAT == "json" else "warning")
DEBUG = env.bool("HARNESSWEB_DEBUG", default=False)
ALLOWED_HOSTS = [".localhost", "127.0.0.1", "[::1]", *env.list("HARNESSWEB_HOSTS", default=[])]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

# Read on first use, from the database, which is all that the machines of an install share.
SECRET_KEY = lazy(lambda: import_string("reviews.workflow.people.links.secret_key")(), str)()

INSTALLED_APPS = [
    "reviews",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "template_partials.apps.SimpleAppConfig",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "reviews.views.common.middleware.refuse_malformed_requests",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "reviews.views.common.middleware.ProxySignIn",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "reviews.views.common.middleware.AccessMiddleware",
]
ROOT_URLCONF = "harnessweb.urls"

DATABASES: dict[str, dict[str, Any]] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_FOLDER / "harnessweb.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # A transaction that starts as a read cannot wait for its turn to write.
            "transaction_mode": "IMMEDIATE",
            "init_command": "PRAGMA journal_mode=WAL",
            "timeout": 30,
        },
    }
}
# Any other kind is refused at start-up, and not here: `evaluate` needs no database.
if DATABASE_URL.startswith(("postgres://", "postgresql://")):
    DATABASES["default"] = {
        **env.db_url_config(DATABASE_URL),
        "ENGINE": "harnessweb.postgres",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
    }
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)

_LOADERS = [
    "django.template.loaders.filesystem.Loader",
    "django.template.loaders.app_directories.Loader",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [assets.FOLDER / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "reviews.views.projects.inbox.context_processor",
                "reviews.views.accounts.notifications.context_processor",
            ],
            "builtins": [
                "django.templatetags.static",
                "template_partials.templatetags.partials",
                "reviews.templatetags.display",
            ],
            "loaders": [
                (
                    "template_partials.loader.Loader",
                    _LOADERS if DEBUG else [("django.template.loaders.cached.Loader", _LOADERS)],
                )
            ],
        },
    }
]
FORM_RENDERER = "reviews.forms.base.Renderer"

# Each process keeps the HTML of the threads that it has shown.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 3_000},
    }
}

# The static files' address changes when they do, so a browser need never ask for a newer copy.
STATIC_URL = f"/static/{assets.static_version(*assets.static_folders())}/"
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 60 * 60
STATICFILES_DIRS = [assets.FOLDER / "static"]
WHITENOISE_USE_FINDERS = True

AUTHENTICATION_BACKENDS = [
    "sesame.backends.ModelBackend",
    "django.contrib.auth.backends.ModelBackend",
    "reviews.views.common.middleware.ProxyBackend",
]
_VALIDATORS = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_VALIDATORS}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_VALIDATORS}.CommonPasswordValidator"},
    {"NAME": f"{_VALIDATORS}.UserAttributeSimilarityValidator"},
]
SESAME_MAX_AGE = 60 * 60
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "inbox"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

# Browsers share cookies between ports, and people run other Django apps on this host.
_INSTALL = hashlib.sha256(str(DATABASES["default"]["NAME"]).encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"harnessweb-{_INSTALL}"
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    # They ask for HTTPS on every subdomain, which is not ours to promise: previews have none.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CSRF_USE_SESSIONS = True
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "object-src": ["'none'"],
    }
}
# A rubric of the greatest length, with every field of every line.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2_000
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES

USE_I18N = False
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"text": {"()": "harnessweb.logs.Text"}, "json": {"()": "harnessweb.logs.Json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": LOG_FORMAT}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Libraries stay quiet: some of them log each URL that they ask for.
        **{name: {"level": LOG_LEVEL.upper()} for name in ("harnessweb", "reviews")},
        "django": {"handlers": [], "level": "ERROR"},
        "gunicorn.error": {"handlers": [], "level": "WARNING", "propagate": True},
    },
}
