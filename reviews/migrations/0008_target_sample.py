from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0007_rubric_drafts_and_calibration_names")]

    operations = [migrations.RenameField("calibration", "aim", "target_sample")]
