"""A worker that dies at each write in turn."""

import itertools
from contextlib import contextmanager, suppress

from reviews.models import Job
from reviews.workflow import runner
from reviews.workflow.jobs.lease import Lease


class Killed(BaseException):
    pass


def mortal_worker(harness, monkeypatch):
    """Each job dies just before its first write is saved, then its second, and so on."""
    write, left, deaths = Lease.write, [0], []

    @contextmanager
    def fatal(lease):
        with write(lease):
            yield
            left[0] -= 1
            if left[0] == 0:
                deaths.append(lease.job.step)
                raise Killed

    def work():
        while job := Job.objects.filter(status="queued").first():
            for left[0] in itertools.count(1):
                with suppress(Killed):
                    runner.run(job.pk)
                    break
                Job.objects.filter(pk=job.pk).update(claims=0)
                harness.let_time_pass()
        left[0] = 0
        return deaths

    monkeypatch.setattr(Lease, "write", fatal)
    return work
