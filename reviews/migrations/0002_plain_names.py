"""Renames models and fields. No data changes."""

from django.db import migrations, models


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
        migrations.AlterField(
            model_name="job",
            name="step",
            field=models.CharField(
                choices=[
                    ("fetch", "Fetch"),
                    ("submit", "Submit"),
                    ("trial", "Try Commands"),
                    ("plan", "Plan"),
                    ("adopt", "Commit Plan"),
                    ("build", "Build"),
                    ("move", "Move"),
                    ("render", "Render"),
                    ("follow", "Follow Flags"),
                    ("evaluate", "Evaluate"),
                    ("final", "Final Review"),
                    ("preview", "Preview"),
                    ("sample", "Sample"),
                    ("draft", "Draft Line"),
                    ("calibrate", "Calibrate"),
                    ("drop", "Drop"),
                    ("merge", "Merge"),
                    ("revert", "Revert"),
                    ("notify", "Notify"),
                ],
                max_length=10,
            ),
        ),
    ]
