from django.contrib.auth.models import User
from django.test import Client

from reviews.models import Role
from reviews.workflow.people import team

PASSWORD = "correct horse battery"


def person(harness, role=None, name=None):
    user = User.objects.create_user(name or role or "outsider", password=PASSWORD)
    if role:
        team.give_role(harness.project, user, Role(role), harness.user)
    return user


def browser_of(user):
    browser = Client()
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return browser
