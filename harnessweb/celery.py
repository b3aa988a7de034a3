"""The Celery app. Its one task carries a job's id; the database holds everything else."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "harnessweb.settings")

RUN_JOB = "harnessweb.run_job"

app = Celery("harnessweb", include=["reviews.tasks"])
app.conf.update(
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL,
        # A page that queues a job must not hang on a broker that is down.
        broker_transport_options={"max_retries": 0, "socket_connect_timeout": 2},
        worker_prefetch_multiplier=1,
    )
else:
    app.conf.update(
        broker_url="embedded://localhost",
        broker_transport="harnessweb.broker:Transport",
        # No limit: a polling worker acknowledges only between polls, so one would stall it for
        # seconds.
        worker_prefetch_multiplier=0,
    )
