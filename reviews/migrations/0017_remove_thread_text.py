from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0016_team_data")]

    operations = [migrations.RemoveField("thread", "text")]
