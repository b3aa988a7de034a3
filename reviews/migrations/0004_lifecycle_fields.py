"""Adds the fields and states of the lifecycle's table. The next migration fills them in."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0003_contract_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="branch",
            field=models.CharField(blank=True, max_length=255),
        ),
        migrations.AddField(
            model_name="approval",
            name="drops_seen",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="approval",
            name="flags_seen",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="approval",
            name="is_moving_branch",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="draft",
            name="commands_seen",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="draft",
            name="is_moving_branch",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="feature",
            name="approval_note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="feature",
            name="marked_done",
            field=models.BooleanField(null=True),
        ),
        migrations.AddField(
            model_name="feature",
            name="queued_by_person",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="job",
            name="dollars_needed",
            field=models.DecimalField(decimal_places=6, default=0, max_digits=14),
        ),
        migrations.AddField(
            model_name="project",
            name="watched_tips",
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name="revert",
            name="is_moving_branch",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="round",
            name="restored_drops",
            field=models.JSONField(default=list),
        ),
        migrations.AlterField(
            model_name="feature",
            name="state",
            field=models.CharField(
                choices=[
                    ("planned", "Planned"),
                    ("queued", "Queued"),
                    ("requeued", "Queued"),
                    ("building", "Building"),
                    ("pausing", "Pausing"),
                    ("paused", "Paused"),
                    ("evaluating", "Evaluating"),
                    ("dropping", "Dropping"),
                    ("moving", "Moving to a new base"),
                    ("in_review", "In review"),
                    ("changes_requested", "Changes requested"),
                    ("needs_round", "Needs attention"),
                    ("needs_verdict", "Needs attention"),
                    ("approved", "Approved"),
                    ("merging", "Merging"),
                    ("merge_failed", "Merge failed"),
                    ("merged", "Merged"),
                    ("reverting", "Reverting"),
                    ("revert_failed", "Revert failed"),
                    ("closed", "Closed"),
                ],
                db_index=True,
                default="planned",
                max_length=20,
            ),
        ),
    ]
