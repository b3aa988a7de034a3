from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("reviews", "0008_target_sample"),
    ]

    operations = [
        migrations.AddField(
            model_name="linefinding",
            name="after",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="linefinding",
            name="before",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="linefinding",
            name="cause",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="linefinding",
            name="judge_view",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="linefinding",
            name="level",
            field=models.CharField(default="fault", max_length=10),
        ),
    ]
