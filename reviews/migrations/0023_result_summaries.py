import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0022_incoming_pulls_and_uploads"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="ResultSummary",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("lines", models.JSONField()),
            ],
        ),
        migrations.RemoveIndex(
            model_name="job",
            name="jobs_by_date",
        ),
        migrations.RemoveIndex(
            model_name="round",
            name="rounds_to_count",
        ),
        migrations.AddIndex(
            model_name="feature",
            index=models.Index(
                models.F("project"),
                models.F("state"),
                models.F("changed_at"),
                models.F("id"),
                name="features_by_date",
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                models.F("project"),
                models.F("step"),
                models.F("round_number"),
                models.F("feature"),
                models.F("created_at"),
                models.F("dollars"),
                models.F("seconds"),
                name="jobs_by_step",
            ),
        ),
        migrations.AddIndex(
            model_name="thread",
            index=models.Index(
                models.F("kind"), condition=models.Q(("closed_at", None)), name="open_threads"
            ),
        ),
        migrations.AddField(
            model_name="resultsummary",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="reviews.project"
            ),
        ),
        migrations.AddField(
            model_name="resultsummary",
            name="rubric",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="reviews.rubric",
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="first_summary",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.resultsummary",
            ),
        ),
        migrations.AddIndex(
            model_name="round",
            index=models.Index(
                models.F("feature"),
                models.F("created_at"),
                models.F("number"),
                models.F("first_verdict"),
                models.F("decision"),
                models.F("first_summary"),
                name="rounds_to_count",
            ),
        ),
    ]
