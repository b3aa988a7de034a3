"""The built-in checks. To add one, write its file and name it here."""

from reviews.checks import feature_unchanged, integrity, scope

CHECKS = {check.key: check for check in (integrity.CHECK, feature_unchanged.CHECK, scope.CHECK)}
