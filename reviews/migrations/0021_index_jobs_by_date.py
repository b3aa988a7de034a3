from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0020_page_comparisons"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="job",
            index=models.Index(
                models.F("project"),
                models.F("created_at"),
                models.F("step"),
                models.F("feature"),
                models.F("round_number"),
                models.F("dollars"),
                models.F("seconds"),
                name="jobs_by_date",
            ),
        ),
    ]
