"""Renames models and fields. No data changes."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0001_initial")]

    operations = [
        migrations.RenameModel("Fact", "SharedValue"),
        migrations.RenameModel("Guess", "LoginAttempt"),
        migrations.RenameField("draft", "frozen_blueprint", "frozen_plan"),
        migrations.RenameField("entry", "voice", "speaker"),
        migrations.RenameField("evaluation", "afresh", "rerun_all"),
        migrations.RenameField("evaluation", "only_waits", "awaits_person_only"),
        migrations.RenameField("job", "nudges", "messages_sent"),
        migrations.RenameField("run", "lacks_money_since", "out_of_budget_since"),
    ]
