"""The only code that changes what is stored.

Each package imports only those below it in this list:

    runner        running one job (and `reconcile`, which sends overdue jobs again)
    admin         projects, backups and health
    calibration   testing a rubric on samples
    decide        what a person can decide about a round (and `planning`, about a plan)
    merging       moving the target branch, and noticing what people did to it
    building      the ways to a new round
    features      where features come from, and runs
    rounds        a round, its diff, its verdict, its threads and its approvals
    state         the lifecycle: its table, its transitions, the scheduler, and whose turn it is
    people        accounts, roles, the history, notifications and the webhook
    jobs          queueing background work, and the lease that a worker holds on it

docs/architecture.md follows one feature through these, file by file.
"""
