from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("reviews", "0013_folders_and_shared_bundles")]

    operations = [
        migrations.RemoveConstraint("flagplace", "one_place_a_round"),
        migrations.RenameModel("Flag", "Thread"),
        migrations.RenameModel("FlagPlace", "ThreadPlace"),
        migrations.RenameField("threadplace", "flag", "thread"),
    ]
