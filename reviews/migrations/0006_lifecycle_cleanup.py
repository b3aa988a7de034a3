"""Removes the fields whose meaning the states have taken over."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0005_lifecycle_data")]

    operations = [
        migrations.RemoveField("feature", "remedy"),
        migrations.RemoveField("feature", "wanted"),
        migrations.RemoveField("project", "watched_tip"),
    ]
