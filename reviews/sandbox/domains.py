"""The domains that a command may reach when its network is filtered."""

import re
from collections.abc import Mapping

from reviews.errors import Problem

# srt cannot allow every domain, so it allows these when a project lists none.
REGISTRIES = """
    pypi.org files.pythonhosted.org
    registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com
    crates.io index.crates.io static.crates.io
    proxy.golang.org sum.golang.org
    repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org
    api.nuget.org
    rubygems.org index.rubygems.org
""".split()  # noqa: SIM905
_DOMAIN = re.compile(
    r"(localhost|(\*\.)?[\w-]+(\.[\w-]+)+|\[[0-9a-fA-F:]+\])(:(?P<port>[1-9]\d{0,4}))?", re.ASCII
)
PROXY_VARIABLE = re.compile(r"(?i)(https?|all|no|pip|uv)_proxy|npm_config_(https_|no)?proxy")
_INDEX_VARIABLE = re.compile(r"(?i).*(index(_url)?|find_links|registry)|GOPROXY")


def is_domain(text: str) -> bool:
    match = _DOMAIN.fullmatch(text)
    return match is not None and int(match["port"] or 0) <= 65_535


def require_domain(text: str) -> None:
    if not is_domain(text):
        raise Problem(
            f"“{text}” is not a domain. Write it as example.com, *.example.com or example.com:443."
        )


def default_domains(settings: Mapping[str, str]) -> list[str]:
    """Return the public package registries, and the indexes that the machine's settings name."""
    hosts = (url.partition("://")[2] for url in index_urls(settings))
    return list(dict.fromkeys([*REGISTRIES, *filter(is_domain, hosts)]))


def index_urls(settings: Mapping[str, str]) -> list[str]:
    """Return the scheme, host and port of each package index that the machine's settings name."""
    indexes = " ".join(value for name, value in settings.items() if _INDEX_VARIABLE.fullmatch(name))
    urls = re.findall(r"(https?://)([^/\s,|]+)", indexes)
    return [
        scheme + host for scheme, host in urls if re.fullmatch(r"[\w.:\[\]-]+?(:\d{1,5})?", host)
    ]
