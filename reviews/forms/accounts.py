"""The forms for signing in, for an account, and for a project's people."""

from typing import Any

from django import forms
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User

from reviews.errors import Problem
from reviews.forms.editing import EditForm
from reviews.messaging.services import SERVICES
from reviews.models import Notification, NotificationAddress, Role, Token
from reviews.workflow.people import accounts, team


class _Username(auth_forms.UsernameField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "label": "User name", "max_length": 150})

    def to_python(self, value: Any) -> str:
        return str(super().to_python(value)).lower()


class SignInForm(forms.Form):
    username = _Username()
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )


class ProfileForm(EditForm, forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = User
        fields = ["first_name", "email"]
        labels = {"first_name": "Name (optional)", "email": "Email (optional)"}
        help_texts = {"email": "Merges that you approve carry your name and this address."}


class SignUpForm(auth_forms.BaseUserCreationForm):  # type: ignore[type-arg]
    username = _Username()

    class Meta(ProfileForm.Meta):
        fields = ["username", *ProfileForm.Meta.fields]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        _reword(self.fields["password1"], self.fields["password2"])

    def clean_username(self) -> str:
        name: str = self.cleaned_data["username"]
        if name in accounts.RESERVED_NAMES:
            raise forms.ValidationError("That name is taken.")
        return name


def password_form(user: User, data: Any, is_by_link: bool) -> "auth_forms.SetPasswordForm[User]":
    """Return a form for a new password. Somebody who came by a sign-in link needs no old one."""
    knows_one = user.password and user.has_usable_password() and not is_by_link
    form = (auth_forms.PasswordChangeForm if knows_one else auth_forms.SetPasswordForm)(user, data)
    _reword(form.fields["new_password1"], form.fields["new_password2"])
    for field in form.fields.values():
        field.widget.attrs.pop("autofocus", None)
    return form


def _reword(first: forms.Field, second: forms.Field) -> None:
    first.help_text, second.label, second.help_text = "At least 10 characters.", "Once more", ""


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", max_length=100)
    scope = forms.ChoiceField(label="It can", choices=Token.Scope.choices)
    days = forms.IntegerField(
        label="Days until it expires (optional)", required=False, min_value=1, max_value=3_650
    )

    def __init__(self, user: User, data: Any = None) -> None:
        super().__init__(data)
        self.fields["project"] = forms.ModelChoiceField(
            team.projects_of(user).reached(),
            label="Project",
            empty_label="All your projects",
            to_field_name="name",
            required=False,
            error_messages={"invalid_choice": f"{user} has no project “%(value)s”."},
        )


class AddressForm(forms.Form):
    url = forms.CharField(
        label="Address",
        required=False,
        max_length=2000,
        help_text="An apprise URL, as in the examples below. It is never shown again.",
        # With `data-secret`, the browser leaves the field out of its drafts.
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false", "data-secret": True}),
    )
    kinds = forms.MultipleChoiceField(
        label="Send a message when",
        choices=Notification.Kind.choices,
        initial=Notification.Kind.values,
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    @classmethod
    def showing(cls, address: NotificationAddress | None) -> "AddressForm":
        """Return the form for a page. It has the stored choices, but never the stored URL."""
        if address is None:
            return cls()
        form = cls(initial={"kinds": address.kinds})
        form.fields["url"].label = "New address"
        form.fields["url"].help_text = "Leave it empty to keep the one that you have."
        return form


class ServicesForm(forms.Form):
    services = forms.MultipleChoiceField(
        label="Allowed services",
        choices=[
            (each.key, f"{each.name} (any host)" if each.reaches_any_host else each.name)
            for each in SERVICES
        ],
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With a service marked “any host”, a member can make a worker connect to any "
        "host and port that it can reach, inside your network too.",
    )


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.REVIEWER)


class InvitationForm(RoleForm):
    label = forms.CharField(label="Who it is for", max_length=100, required=False)


class MemberForm(RoleForm):
    user = _Username()
    # The role that the page showed. It is empty in the form that adds somebody.
    seen = forms.CharField(required=False)

    def clean_user(self) -> User:
        try:
            return accounts.named(self.cleaned_data["user"])
        except Problem as problem:
            raise forms.ValidationError(f"{problem} Send them an invitation.") from None
