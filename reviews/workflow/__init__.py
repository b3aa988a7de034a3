"""The only code that changes what is stored.

Each package imports only those above it in this list:

    jobs          queueing background work, and the lease that a worker holds on it
    people        accounts, roles, the history and the webhook
    state         the lifecycle: its table, its transitions and the scheduler
    rounds        a round, its diff, its verdict and its flags
    features      where features come from, and runs
    building      the ways to a new round
    merging       moving the target branch, and noticing what people did to it
    decide        what a person can decide about a round (and `planning`, about a plan)
    calibration   testing a rubric on samples
    admin         projects, backups and health
    runner        running one job (and `reconcile`, which sends overdue jobs again)

docs/architecture.md follows one feature through these, file by file.
"""
