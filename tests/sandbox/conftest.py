"""The sandbox is tested through a workspace, which is how every command reaches it."""

from tests.workspace.conftest import home, opened, site

__all__ = ["home", "opened", "site"]
