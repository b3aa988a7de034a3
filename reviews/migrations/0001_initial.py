import uuid
from decimal import Decimal

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Disk",
            fields=[
                ("machine", models.CharField(max_length=200, primary_key=True, serialize=False)),
                ("clones", models.BigIntegerField(default=0)),
                ("packages", models.BigIntegerField(default=0)),
                ("workspaces", models.BigIntegerField(default=0)),
                ("free", models.BigIntegerField(default=0)),
                ("measured_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("loop", "Loop"),
                            ("review", "Review"),
                            ("merge", "Merge"),
                            ("revert", "Revert"),
                            ("hindsight", "Hindsight"),
                            ("sample", "Sample"),
                            ("final", "Final"),
                        ],
                        max_length=10,
                    ),
                ),
                ("frozen_case", models.JSONField()),
                ("afresh", models.BooleanField(default=False)),
                ("line_keys", models.JSONField(default=list)),
                ("not_checked", models.JSONField(default=list)),
                ("verdict", models.CharField(blank=True, max_length=10)),
                ("only_waits", models.BooleanField(default=False)),
                ("fix_first", models.TextField(blank=True)),
                ("score", models.FloatField(null=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Fact",
            fields=[
                ("name", models.CharField(max_length=50, primary_key=True, serialize=False)),
                ("value", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Feature",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ident", models.CharField(max_length=200)),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("plan", "Plan"),
                            ("form", "Form"),
                            ("branch", "Branch"),
                            ("review", "Review"),
                            ("replay", "Replay"),
                        ],
                        max_length=10,
                    ),
                ),
                ("position", models.PositiveIntegerField(default=0)),
                ("title", models.TextField(blank=True)),
                ("description", models.TextField(blank=True)),
                ("steps", models.JSONField(default=list)),
                ("files", models.JSONField(default=list)),
                ("dependencies", models.JSONField(default=list)),
                ("owner", models.TextField(blank=True)),
                ("max_rounds", models.PositiveIntegerField(null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("needs_attention", "Needs attention"),
                            ("in_review", "In review"),
                            ("building", "Building"),
                            ("evaluating", "Evaluating"),
                            ("approved", "Approved"),
                            ("merging", "Merging"),
                            ("changes_requested", "Changes requested"),
                            ("planned", "Planned"),
                            ("merged", "Merged"),
                            ("closed", "Closed"),
                        ],
                        db_index=True,
                        default="planned",
                        max_length=20,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                (
                    "remedy",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("build", "Have the generator go on"),
                            ("evaluate", "Evaluate again"),
                            ("merge", "Try the merge again"),
                            ("revert", "Try the revert again"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("changed_at", models.DateTimeField(auto_now=True)),
                ("counted_after", models.PositiveIntegerField(default=0)),
                ("follows", models.JSONField(default=list)),
                ("wanted", models.BooleanField(default=False)),
                ("removed_from_plan", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["position", "pk"],
            },
        ),
        migrations.CreateModel(
            name="Guess",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username", models.CharField(db_index=True, max_length=150)),
                ("address", models.CharField(db_index=True, max_length=50)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("repository", models.CharField(max_length=1000)),
                ("machine", models.CharField(blank=True, max_length=200)),
                ("branch", models.CharField(blank=True, max_length=255)),
                (
                    "merge_method",
                    models.CharField(
                        choices=[("merge", "Merge commit"), ("squash", "Squash")],
                        default="merge",
                        max_length=10,
                    ),
                ),
                (
                    "landing",
                    models.CharField(
                        choices=[
                            ("direct", "Directly"),
                            ("github", "By pull request on GitHub"),
                            ("gitea", "By pull request on Gitea"),
                        ],
                        default="direct",
                        max_length=10,
                    ),
                ),
                ("forge_token", models.TextField(blank=True)),
                ("forge_address", models.CharField(blank=True, max_length=1000)),
                ("watched_branches", models.TextField(blank=True)),
                ("webhook_url", models.TextField(blank=True)),
                ("webhook_secret", models.TextField(blank=True)),
                ("setup_command", models.TextField(blank=True)),
                ("test_command", models.TextField(blank=True)),
                ("e2e_command", models.TextField(blank=True)),
                ("start_command", models.TextField(blank=True)),
                (
                    "app_port",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ],
                    ),
                ),
                ("service_command", models.TextField(blank=True)),
                ("service_ready_command", models.TextField(blank=True)),
                ("generator_command", models.TextField(blank=True)),
                ("variables", models.TextField(blank=True)),
                ("copy_files", models.TextField(blank=True)),
                ("mounts", models.TextField(blank=True)),
                ("domains", models.TextField(blank=True)),
                ("known_failures", models.TextField(blank=True)),
                ("network", models.BooleanField(default=False)),
                (
                    "sandbox",
                    models.CharField(
                        choices=[("auto", "auto"), ("bubblewrap", "bubblewrap"), ("srt", "srt")],
                        default="auto",
                        max_length=10,
                    ),
                ),
                ("no_sandbox", models.BooleanField(default=False)),
                (
                    "mode",
                    models.CharField(
                        choices=[("contracts", "With contracts"), ("simple", "Simple")],
                        default="contracts",
                        max_length=10,
                    ),
                ),
                ("planner_model", models.CharField(default="claude-sonnet-5-5", max_length=200)),
                ("generator_model", models.CharField(default="claude-sonnet-5-5", max_length=200)),
                ("judge_model", models.CharField(default="claude-haiku-5-5", max_length=200)),
                ("judge_paths", models.TextField(blank=True)),
                ("judge_lines", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "judge_percent",
                    models.PositiveIntegerField(
                        blank=True,
                        null=True,
                        validators=[django.core.validators.MaxValueValidator(100)],
                    ),
                ),
                (
                    "max_rounds",
                    models.PositiveIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(50),
                        ],
                    ),
                ),
                (
                    "max_parallel",
                    models.PositiveIntegerField(
                        default=2,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(16),
                        ],
                    ),
                ),
                (
                    "context_tokens",
                    models.PositiveIntegerField(
                        default=140000,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000),
                        ],
                    ),
                ),
                (
                    "max_turns",
                    models.PositiveIntegerField(
                        default=100,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(2000),
                        ],
                    ),
                ),
                (
                    "max_minutes",
                    models.PositiveIntegerField(
                        default=45,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1440),
                        ],
                    ),
                ),
                (
                    "command_seconds",
                    models.PositiveIntegerField(
                        default=900,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(21600),
                        ],
                    ),
                ),
                (
                    "memory_mb",
                    models.PositiveIntegerField(
                        default=4096,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1048576),
                        ],
                    ),
                ),
                (
                    "budget",
                    models.DecimalField(
                        decimal_places=2,
                        default=Decimal("10"),
                        max_digits=8,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "daily_budget",
                    models.DecimalField(
                        blank=True,
                        decimal_places=2,
                        max_digits=8,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                ("tip", models.CharField(blank=True, max_length=64)),
                ("branch_tips", models.JSONField(blank=True, default=dict)),
                ("uncommitted", models.JSONField(blank=True, default=list)),
                ("proposals", models.JSONField(blank=True, default=list)),
                ("offered_rubric", models.CharField(blank=True, max_length=64)),
                ("is_blank", models.BooleanField(default=False)),
                ("has_spec", models.BooleanField(default=False)),
                ("plan_note", models.TextField(blank=True)),
                ("watched_tip", models.CharField(blank=True, max_length=64)),
                ("taken_tips", models.JSONField(blank=True, default=dict)),
                ("fetch_error", models.TextField(blank=True)),
                ("fetched_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("machine", models.CharField(blank=True, max_length=200)),
                ("queues", models.JSONField(default=list)),
                ("providers", models.JSONField(default=list)),
                ("trouble", models.TextField(blank=True)),
                ("seen_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Contract",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("asked", models.CharField(max_length=16)),
                ("frozen_terms", models.JSONField()),
                ("objection", models.TextField(blank=True)),
                ("is_frozen", models.BooleanField()),
                (
                    "feature",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="contracts",
                        to="reviews.feature",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Advice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("about", models.TextField(blank=True)),
                ("text", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "feature",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="advice",
                        to="reviews.feature",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(null=True)),
                ("last_line", models.PositiveIntegerField(null=True)),
                ("side", models.CharField(default="new", max_length=3)),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("quote", models.TextField(blank=True)),
                ("closed_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "closed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "step",
                    models.CharField(
                        choices=[
                            ("fetch", "Fetch"),
                            ("submit", "Submit"),
                            ("trial", "Trial"),
                            ("plan", "Plan"),
                            ("adopt", "Adopt"),
                            ("build", "Build"),
                            ("move", "Move"),
                            ("render", "Render"),
                            ("follow", "Follow"),
                            ("evaluate", "Evaluate"),
                            ("final", "Final"),
                            ("preview", "Preview"),
                            ("sample", "Sample"),
                            ("draft", "Draft"),
                            ("calibrate", "Calibrate"),
                            ("drop", "Drop"),
                            ("merge", "Merge"),
                            ("revert", "Revert"),
                            ("notify", "Notify"),
                        ],
                        max_length=10,
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                ("round_number", models.PositiveIntegerField(null=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("waiting", "Waiting"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("message", models.TextField(blank=True)),
                ("stop_requested", models.BooleanField(default=False)),
                ("pause_requested", models.BooleanField(default=False)),
                ("lock", models.CharField(blank=True, max_length=50)),
                ("lease", models.UUIDField(null=True)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("claims", models.PositiveIntegerField(default=0)),
                ("nudges", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("seconds", models.FloatField(default=0)),
                ("dollars", models.DecimalField(decimal_places=6, default=0, max_digits=14)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "feature",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="reviews.feature",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="reviews.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="feature",
            name="job",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.job",
            ),
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("voice", models.CharField(max_length=10)),
                ("title", models.TextField(blank=True)),
                ("text", models.TextField(blank=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="reviews.job",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Charge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("round_number", models.PositiveIntegerField(null=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("planner", "Planner"),
                            ("generator", "Generator"),
                            ("judge", "Judge"),
                        ],
                        max_length=10,
                    ),
                ),
                ("model", models.CharField(max_length=200)),
                ("dollars", models.DecimalField(decimal_places=6, max_digits=14)),
                ("estimated", models.BooleanField(default=True)),
                ("input_tokens", models.PositiveIntegerField(default=0)),
                ("cache_write_tokens", models.PositiveIntegerField(default=0)),
                ("cache_read_tokens", models.PositiveIntegerField(default=0)),
                ("output_tokens", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "feature",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="charges",
                        to="reviews.feature",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="charges",
                        to="reviews.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LineResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=100)),
                ("checker", models.CharField(max_length=100)),
                ("status", models.CharField(max_length=10)),
                ("reason", models.TextField()),
                ("score", models.PositiveSmallIntegerField(null=True)),
                ("seconds", models.FloatField()),
                ("log_key", models.CharField(blank=True, max_length=64)),
                ("remarks", models.JSONField(default=list)),
                ("figures", models.JSONField(default=dict)),
                ("tests_key", models.CharField(blank=True, max_length=64)),
                ("pictures", models.JSONField(default=list)),
                ("inputs", models.CharField(blank=True, db_index=True, max_length=64)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="reviews.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LineFinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("fingerprint", models.CharField(max_length=64)),
                ("message", models.TextField()),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(null=True)),
                ("side", models.CharField(max_length=3)),
                ("quote", models.TextField(blank=True)),
                ("digest", models.TextField(blank=True)),
                ("detail", models.TextField(blank=True)),
                ("topic", models.TextField(blank=True)),
                (
                    "result",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="reviews.lineresult",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("reviewer", "Reviewer"),
                            ("admin", "Admin"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="reviews.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("label", models.CharField(blank=True, max_length=100)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("reviewer", "Reviewer"),
                            ("admin", "Admin"),
                        ],
                        max_length=10,
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="reviews.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="feature",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="features",
                to="reviews.project",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "feature",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="reviews.feature",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="reviews.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
            },
        ),
        migrations.AddField(
            model_name="evaluation",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="reviews.project",
            ),
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("packed", models.BinaryField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PullRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("branch", models.CharField(max_length=255)),
                ("number", models.PositiveIntegerField(null=True)),
                ("url", models.TextField(blank=True)),
                ("head", models.CharField(blank=True, max_length=64)),
                ("pushed_at", models.DateTimeField(null=True)),
                ("checked_on", models.CharField(blank=True, max_length=64)),
                ("was_announced", models.BooleanField(default=False)),
                ("fault", models.TextField(blank=True)),
                ("is_settled", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pull_requests",
                        to="reviews.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Approval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tries", models.JSONField(default=list)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("anyway", models.TextField(blank=True)),
                ("landed_at", models.DateTimeField(null=True)),
                ("undone_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="reviews.evaluation",
                    ),
                ),
                (
                    "pull",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.pullrequest",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Revert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tries", models.JSONField(default=list)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("reason", models.TextField()),
                (
                    "approval",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reverts",
                        to="reviews.approval",
                    ),
                ),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "pull",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.pullrequest",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("base", models.CharField(max_length=64)),
                ("head", models.CharField(max_length=64)),
                ("bundle_key", models.CharField(max_length=64)),
                ("notes", models.TextField(blank=True)),
                (
                    "maker",
                    models.CharField(
                        choices=[
                            ("model", "Model"),
                            ("command", "Command"),
                            ("branch", "Branch"),
                            ("person", "Person"),
                            ("move", "Move"),
                        ],
                        max_length=10,
                    ),
                ),
                ("maker_name", models.TextField()),
                ("earlier", models.PositiveIntegerField(default=0)),
                ("parents", models.JSONField(default=list)),
                ("dropped", models.JSONField(default=list)),
                ("branch", models.TextField(blank=True)),
                ("branch_tip", models.CharField(blank=True, max_length=64)),
                ("unfinished", models.TextField(blank=True)),
                ("handoff", models.TextField(blank=True)),
                ("tool_calls", models.JSONField(default=list)),
                ("first_verdict", models.CharField(blank=True, max_length=10)),
                (
                    "decision",
                    models.CharField(
                        blank=True,
                        choices=[("merged", "Merged"), ("sent_back", "Sent Back")],
                        max_length=10,
                    ),
                ),
                ("conflicts", models.JSONField(default=list)),
                ("compared_with", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "evaluation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.evaluation",
                    ),
                ),
                (
                    "feature",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rounds",
                        to="reviews.feature",
                    ),
                ),
                (
                    "first_evaluation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.evaluation",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Reviewed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviewed",
                        to="reviews.round",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FlagPlace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(null=True)),
                ("last_line", models.PositiveIntegerField(null=True)),
                ("side", models.CharField(default="new", max_length=3)),
                ("has_changed", models.BooleanField()),
                (
                    "flag",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="places",
                        to="reviews.flag",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flag_places",
                        to="reviews.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="flag",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="flags",
                to="reviews.round",
            ),
        ),
        migrations.AddField(
            model_name="feature",
            name="current",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.round",
            ),
        ),
        migrations.AddField(
            model_name="feature",
            name="replays",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="reviews.round",
            ),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="round",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="reviews.round",
            ),
        ),
        migrations.CreateModel(
            name="Diff",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("since", models.PositiveIntegerField(default=0)),
                ("version", models.PositiveIntegerField()),
                ("file_count", models.PositiveIntegerField(null=True)),
                ("shown", models.JSONField(default=list)),
                ("conflicts", models.JSONField(default=list)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.job",
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="diffs",
                        to="reviews.round",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="approval",
            name="round",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="approvals",
                to="reviews.round",
            ),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("line_key", models.CharField(max_length=100)),
                ("line_text", models.TextField()),
                ("holds", models.BooleanField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "round",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="reviews.round",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Rubric",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField(null=True)),
                ("based_on", models.PositiveIntegerField(default=0)),
                ("summary", models.TextField(blank=True)),
                ("frozen_lines", models.JSONField()),
                ("instructions", models.TextField(blank=True)),
                ("judge_model", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "author",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rubrics",
                        to="reviews.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
            },
        ),
        migrations.AddField(
            model_name="evaluation",
            name="rubric",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="reviews.rubric",
            ),
        ),
        migrations.CreateModel(
            name="Calibration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("judge_model", models.CharField(max_length=200)),
                ("draws", models.PositiveSmallIntegerField(default=1)),
                ("sample_ids", models.JSONField()),
                ("setting", models.CharField(max_length=16)),
                ("judge_setting", models.CharField(max_length=16)),
                ("recipe", models.CharField(max_length=16)),
                ("judge", models.CharField(blank=True, max_length=16)),
                ("publishes", models.BooleanField(default=False)),
                ("budget", models.DecimalField(decimal_places=6, max_digits=14)),
                ("dollars", models.DecimalField(decimal_places=6, default=0, max_digits=14)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "baseline",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="rivals",
                        to="reviews.calibration",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calibrations",
                        to="reviews.project",
                    ),
                ),
                (
                    "rubric",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calibrations",
                        to="reviews.rubric",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                            ("stopped", "Stopped"),
                        ],
                        default="running",
                        max_length=10,
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("budget", models.DecimalField(decimal_places=2, max_digits=10, null=True)),
                ("lacks_money_since", models.DateTimeField(null=True)),
                ("generator_model", models.CharField(blank=True, max_length=200)),
                (
                    "mode",
                    models.CharField(
                        blank=True,
                        choices=[("contracts", "With contracts"), ("simple", "Simple")],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="reviews.project",
                    ),
                ),
                (
                    "review",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.evaluation",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="jobs",
                to="reviews.run",
            ),
        ),
        migrations.AddField(
            model_name="feature",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="features",
                to="reviews.run",
            ),
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("tries", models.JSONField(default=list)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("goal", models.TextField()),
                ("stack", models.TextField(blank=True)),
                ("budget", models.DecimalField(decimal_places=2, max_digits=10, null=True)),
                ("frozen_blueprint", models.JSONField(null=True)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "splits",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.feature",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="drafts",
                        to="reviews.project",
                    ),
                ),
                (
                    "pull",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.pullrequest",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="drafts",
                        to="reviews.run",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Sample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.TextField()),
                (
                    "expect",
                    models.CharField(choices=[("pass", "Good"), ("fail", "Bad")], max_length=4),
                ),
                ("problem", models.TextField(blank=True)),
                ("held_out", models.BooleanField(default=False)),
                ("claim", models.CharField(default="pass", max_length=4)),
                ("frozen_case", models.JSONField()),
                ("base", models.CharField(blank=True, max_length=64)),
                ("head", models.CharField(blank=True, max_length=64)),
                ("base_bundle", models.CharField(blank=True, max_length=64)),
                ("head_bundle", models.CharField(blank=True, max_length=64)),
                ("diff_chars", models.PositiveIntegerField(default=0)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="samples",
                        to="reviews.project",
                    ),
                ),
                (
                    "round",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="sample",
                        to="reviews.round",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Outcome",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("draw", models.PositiveSmallIntegerField(default=1)),
                ("verdict", models.CharField(max_length=10)),
                ("statuses", models.JSONField(default=dict)),
                ("dollars", models.DecimalField(decimal_places=6, default=0, max_digits=14)),
                ("reasons", models.JSONField(default=list)),
                (
                    "calibration",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="reviews.calibration",
                    ),
                ),
                (
                    "evaluation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="reviews.evaluation",
                    ),
                ),
                (
                    "sample",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="outcomes",
                        to="reviews.sample",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="calibration",
            name="aim",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="reviews.sample",
            ),
        ),
        migrations.CreateModel(
            name="StoredRun",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("inputs", models.CharField(max_length=64)),
                ("run_key", models.CharField(max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("label", models.CharField(blank=True, max_length=100)),
                (
                    "scope",
                    models.CharField(
                        choices=[
                            ("read", "Only read"),
                            ("submit", "Read, and submit branches"),
                            ("act", "All that you can, merging too"),
                        ],
                        max_length=10,
                    ),
                ),
                ("used_at", models.DateTimeField(null=True)),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="reviews.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Viewed",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file_key", models.CharField(max_length=10)),
                ("digest", models.CharField(max_length=16)),
                (
                    "feature",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="viewed",
                        to="reviews.feature",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Waiver",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("line_key", models.CharField(max_length=100)),
                ("fingerprint", models.CharField(max_length=64)),
                ("reason", models.TextField()),
                (
                    "author",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "feature",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waivers",
                        to="reviews.feature",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.AddIndex(
            model_name="lineresult",
            index=models.Index(
                models.F("evaluation"),
                models.F("key"),
                models.F("checker"),
                models.F("status"),
                name="results_to_count",
            ),
        ),
        migrations.AddConstraint(
            model_name="lineresult",
            constraint=models.UniqueConstraint(
                models.F("evaluation"), models.F("key"), name="one_result_a_line"
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("user"), name="one_role_a_project"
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
                models.F("first_evaluation"),
                name="rounds_to_count",
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                models.F("feature"), models.F("number"), name="one_round_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="reviewed",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("user"), name="one_reviewed_mark"
            ),
        ),
        migrations.AddConstraint(
            model_name="flagplace",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("flag"), name="one_place_a_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="diff",
            constraint=models.UniqueConstraint(
                models.F("round"), models.F("since"), models.F("version"), name="one_diff"
            ),
        ),
        migrations.AddConstraint(
            model_name="rubric",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("version"), name="one_rubric_a_version"
            ),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(models.F("project"), models.F("status"), name="jobs_by_status"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(models.F("project"), models.F("dollars"), name="jobs_to_add_up"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status", "running"), models.Q(("lock", ""), _negated=True)),
                fields=("lock",),
                name="one_running_job_a_lock",
            ),
        ),
        migrations.AddIndex(
            model_name="feature",
            index=models.Index(
                models.F("project"),
                models.F("state"),
                models.F("position"),
                models.F("id"),
                models.F("replays"),
                name="features_listed",
            ),
        ),
        migrations.AddConstraint(
            model_name="feature",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("ident"), name="one_feature_an_id"
            ),
        ),
        migrations.AddConstraint(
            model_name="outcome",
            constraint=models.UniqueConstraint(
                models.F("calibration"), models.F("sample"), models.F("draw"), name="one_outcome"
            ),
        ),
        migrations.AddConstraint(
            model_name="storedrun",
            constraint=models.UniqueConstraint(
                models.F("project"), models.F("inputs"), name="one_run_for_inputs"
            ),
        ),
        migrations.AddConstraint(
            model_name="viewed",
            constraint=models.UniqueConstraint(
                models.F("feature"),
                models.F("user"),
                models.F("file_key"),
                models.F("digest"),
                name="one_viewed_mark",
            ),
        ),
        migrations.AddConstraint(
            model_name="waiver",
            constraint=models.UniqueConstraint(
                models.F("feature"),
                models.F("line_key"),
                models.F("fingerprint"),
                name="one_waiver_a_finding",
            ),
        ),
    ]
