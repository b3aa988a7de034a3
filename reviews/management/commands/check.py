from django.core.management.commands import check

from reviews.management import base


class Command(base.Command, check.Command):
    """Django's own, after migrating: the secret key that it checks is in the database."""
