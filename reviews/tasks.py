from harnessweb.celery import RUN_JOB, app
from reviews.workflow import runner


@app.task(name=RUN_JOB)  # type: ignore[untyped-decorator]
def run_job(job_id: int) -> None:
    runner.run(job_id)
