"""The built-in checks. To add one, write its file and name it here."""

from reviews.checks import (
    colours,
    coverage,
    feature_unchanged,
    held_out,
    integrity,
    old_tests,
    pages,
    probes,
    protected,
    scope,
    secrets,
    size,
    strength,
    suppressions,
    trajectory,
)

CHECKS = {
    check.key: check
    for check in (
        integrity.CHECK,
        old_tests.CHECK,
        probes.CHECK,
        strength.CHECK,
        feature_unchanged.CHECK,
        scope.CHECK,
        protected.CHECK,
        secrets.CHECK,
        suppressions.CHECK,
        size.CHECK,
        colours.CHECK,
        coverage.CHECK,
        held_out.CHECK,
        *pages.CHECKS,
        *trajectory.CHECKS,
    )
}
