"""Many faults over many features. It fails if anything is lost, merged twice or left behind.

With --disk, the data folders go on that file system, which is filled now and then. Use a small one:

    mkdir /tmp/small && sudo mount -t tmpfs -o size=400m tmpfs /tmp/small
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path
from pprint import pprint

import django

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

RECOVERY_SECONDS = 60


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--features", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sqlite", action="store_true", help="one machine, and no servers")
    parser.add_argument("--disk", type=Path)
    options = parser.parse_args()
    if options.disk and shutil.disk_usage(options.disk).total > 2 * 2**30:
        parser.error("--disk is filled, so it must be a file system of at most 2 GB")

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from reviews import limits
    from tests.faults.site import Site
    from tests.faults.soak import Soak

    folder = Path(tempfile.mkdtemp(prefix="soak-"))
    print(f"The install's log is {folder}/log", flush=True)
    homes = Path(tempfile.mkdtemp(dir=options.disk or folder))
    with Site(folder, homes, on_servers=not options.sqlite) as site:
        soak = Soak(site, options.features, options.seed, limits.LEASE_SECONDS, bool(options.disk))
        try:
            soak.run(options.faults)
        finally:
            pprint(soak.figures)
    shutil.rmtree(homes)
    if soak.figures.longest_recovery > RECOVERY_SECONDS:
        sys.exit(f"A job was left for more than {RECOVERY_SECONDS} s.")


if __name__ == "__main__":
    main()
