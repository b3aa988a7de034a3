"""Builds the demo's feature and calibrates the judge on its samples, with your own key.

    make test-live                        spends at most $5
    make test-live ARGS="--dollars 2 --judge-model claude-sonnet-5-6"

It uses a new data folder, and leaves that in place so that you can read the transcripts.
"""

import os
import sys
from argparse import ArgumentParser, Namespace
from decimal import Decimal
from tempfile import mkdtemp

import django


def main(options: Namespace) -> bool:
    """Return whether the feature passed and the judge agreed on every sample."""
    # These need Django to be set up.
    from django.core.management import call_command

    from reviews.agents import providers
    from reviews.demo import LIVE_FEATURE
    from reviews.evaluator.agreement import Match
    from reviews.models import Charge, Job
    from reviews.workflow import demo, runner
    from reviews.workflow.calibration import calibrate
    from reviews.workflow.calibration.proposal import Proposal
    from reviews.workflow.features import runs
    from reviews.workflow.jobs.arguments import CalibrateJob
    from reviews.workflow.people import accounts
    from reviews.workflow.state.budgets import total

    call_command("migrate", verbosity=0)
    project = demo.install()
    Job.objects.active().delete()  # The calibration will evaluate the demo's branches.
    project.generator_model = options.generator_model or project.generator_model
    project.judge_model = options.judge_model or project.judge_model
    for model in (project.generator_model, project.judge_model):
        if reason := providers.unavailable_reason(model):
            sys.exit(f"{model} cannot be asked: {reason}.")
    project.generator_command, project.budget = "", options.dollars
    project.save()

    print(f"Building {LIVE_FEATURE} with {project.generator_model}.", flush=True)
    feature = runs.build(project.features.get(ident=LIVE_FEATURE), accounts.owner())
    while job := feature.jobs.filter(status=Job.Status.QUEUED).first():
        runner.run(job.pk)
    feature.refresh_from_db()
    for round in feature.rounds.all():
        fault = round.evaluation.fix_first if round.evaluation else round.unfinished
        print(f"  Round {round.number}: {round.verdict or 'no verdict'}. {fault}".rstrip())
    building = total(Charge.objects.all())
    print(
        f"  It is {feature.public_state.replace('_', ' ')}, for ${building:.2f}. {feature.reason}"
    )

    print(f"Calibrating {project.judge_model}.", flush=True)
    project.budget = options.dollars - building
    project.save(update_fields=["budget"])
    calibration = calibrate.prepare(Proposal(project.rubric), accounts.owner())
    runner.run_here(CalibrateJob(calibration.pk), project)
    for outcome in calibration.outcomes.select_related("sample"):
        print(f"  {Match.of(outcome.sample.expect, outcome.verdict):11} {outcome.sample.name}")
    agreed, spent = calibration.agreement().agreed, total(Charge.objects.all())
    print(f"Agreed on {agreed}. Spent ${spent:.2f} of at most ${options.dollars:.2f}.")
    has_passed = feature.current is not None and feature.current.verdict == "pass"
    return has_passed and agreed.count == agreed.total


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--dollars", type=Decimal, default=Decimal(5), help="the most to spend")
    parser.add_argument("--generator-model", metavar="MODEL")
    parser.add_argument("--judge-model", metavar="MODEL")
    options = parser.parse_args()
    for shared in ("DATABASE_URL", "REDIS_URL"):  # Nothing of a real install is to be touched.
        os.environ.pop(shared, None)
    os.environ["HARNESSWEB_HOME"] = home = mkdtemp(prefix="harnessweb-live-")
    os.environ["DJANGO_SETTINGS_MODULE"] = "harnessweb.settings"
    print(f"This spends at most ${options.dollars:.2f}. Its data is in {home}.", flush=True)
    django.setup()
    sys.exit(0 if main(options) else 1)
