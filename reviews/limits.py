"""Every fixed limit. Limits that a project can change are fields of the Project model."""

import os

KB = 1024
MB = 1024 * KB
GB = 1024 * MB

# Input from people and repositories
PLAN_BYTES = 5 * MB
PLAN_FEATURES = 5_000
PLAN_DEPTH = 50
PLAN_PARTS_SHOWN = 100
RUBRIC_BYTES = 256 * KB
RUBRIC_LINES = 100
RUBRIC_FILE_LINES = 5_000
JUDGE_DRAWS = 10
TEXT_CHARS = 20_000
ID_CHARS = 200
CODE_OWNERS_BYTES = 3 * MB
THREADS_A_FEATURE = 500
MESSAGES_A_THREAD = 200
UPLOAD_BYTES = 50 * MB
REQUEST_BYTES = 4 * MB
FEATURES_LISTED = 25
PAGE_ITEMS = 50
API_PAGE_ITEMS = 200
# A request can wait this long for a verdict. Each holds a thread, so only a few may wait at once.
API_WAIT_SECONDS = 30
API_WAITERS = 3
# How often the Stop hook sends an agent back in a row, and how long it waits for a verdict.
HOOK_BLOCKS = 3
HOOK_SECONDS = 900

# Signing in
INVITATION_DAYS = 7
TOKENS = 50
LOGIN_WINDOW_MINUTES = 15
LOGIN_ATTEMPTS_PER_NAME = 5
LOGIN_ATTEMPTS_PER_ADDRESS = 30

# Git
GIT_SECONDS = 600
WORKSPACE_HISTORY_COMMITS = 200
ROUND_BYTES = 200 * MB
MERGE_TRIES = 5
WATCH_PATH_SECONDS = 20
WATCH_URL_SECONDS = 120
WATCH_DAYS = 7
BRANCHES_A_FETCH = 20
# The shortest and the longest wait between two polls of a pull request.
PULL_SECONDS = 10, 120
# How long the host's checks get to appear after a push. No merge is requested before then.
PULL_CHECKS_SECONDS = 60
WEBHOOK_SECONDS = 10
WEBHOOK_PATIENCE_SECONDS = 6 * 60 * 60

# Notifications
NOTIFICATION_DAYS = 90
DELIVERY_SECONDS = 30
# A delivery that fails is tried again after this long at first, and then ever less often.
DELIVERY_RETRY_SECONDS = 60
DELIVERY_PATIENCE_SECONDS = 60 * 60

# GitHub and Gitea
FORGE_SECONDS = 60
FORGE_PAGES = 50
# One fetch looks into at most this many pull requests, of which this many may have new commits.
# At one fetch in two minutes, that keeps within GitHub's hourly limits on reading and on posting.
PULLS_A_FETCH = 10
PUSHES_A_FETCH = 4
# For this long after a push, checks that have not passed are looked at again unprompted.
PULL_CHECKS_WATCH_SECONDS = 60 * 60
# A page shows a pull request's latest reviews and comments, and this much of each.
PULL_REMARKS = 100
PULL_REMARK_CHARS = 4_000
FORGE_REASON_CHARS = 500
# Both hosts accept titles and bodies of these lengths.
PULL_TITLE_CHARS = 255
PULL_BODY_CHARS = 65_000
# How long Gitea must keep calling a pull request unmergeable before that counts as a conflict.
GITEA_CONFLICT_SECONDS = 5.0

# Commands
COMMAND_SECONDS = 900
COMMAND_MEMORY_MB = 4_096
COMMAND_PROCESSES = 1_024
# The kernel's own limit, for a command that forks faster than it can be watched. It counts threads.
COMMAND_THREADS = 8_192
WORKSPACE_GB = 20
USAGE_WATCH_SECONDS = 0.25
SANDBOX_START_SECONDS = 60
SERVICE_SECONDS = 60
OUTPUT_KEPT_BYTES = 256 * KB
OUTPUT_FLOOD_BYTES = 64 * MB
REPORT_BYTES = 50 * MB
HELD_OUT_BYTES = 20 * MB
# How many commands one evaluation runs side by side, if the machine has that many cores.
COMMANDS_AT_ONCE = 3
# How many changed functions are probed. The probing stops once it has used both this many runs of
# the tests and this many seconds.
PROBED_FUNCTIONS = 20
PROBE_RUNS = 4
PROBE_RUNS_SECONDS = 60
# A run of deliberately broken code may take this many times as long as the real one, and this many
# seconds more. After that it is taken to hang.
BROKEN_RUN_FACTOR = 4
BROKEN_RUN_SECONDS = 20
# It is also ended once it has reported a failed test, and has then printed nothing for this long.
BROKEN_RUN_SILENCE_SECONDS = 1

# Reading and showing code
SOURCE_FILE_BYTES = 2 * MB
# A longer text is first parsed in another process, which gets this much time.
PARSE_UNTRIED_CHARS, PARSE_CPU_SECONDS = 40_000, 4
DIFF_FILE_BYTES = 16 * MB
DIFF_FILE_LINES = 200_000
# The API gives a patch only if the changed files together are smaller than this.
PATCH_BYTES = 50 * MB
DIFF_FILES = 3_000
# These three apply to each file. Past them it is shown without colours or without word marks.
HIGHLIGHT_SECONDS = 1.5
HIGHLIGHT_CHARS = 1 * MB
WORD_SECONDS = 0.3
# How much of a change is searched for moved code: its files' size, its changed lines, and the time.
MOVE_SEARCH_BYTES = 16 * MB
MOVE_SEARCH_LINES = 100_000
MOVE_SEARCH_SECONDS = 3
RENDERED_MARKDOWN_BYTES = 200_000
COMMITS_SHOWN = 100
TESTS_SHOWN = 2_000
FIRST_PAGE_ROWS = 600
# The size of a long file's first piece, and the most hidden lines that one request opens.
ROWS_AT_ONCE = 2_000
# The rest of a diff, and of a long file, loads in batches of this size.
BATCH_ROWS = 5_000
BATCH_FILES = 100
# Each web process keeps the rows of the file that was last read in pieces, up to this size.
ROWS_KEPT_IN_MEMORY = 25_000
NOTES_SHOWN_A_LINE = 100

# Models
# When a budget runs low, replies are made shorter to fit it, but not shorter than this.
LEAST_REPLY_TOKENS = 16_000
# No model writes faster. It bounds the charge for a reply that broke off.
FASTEST_TOKENS_A_SECOND = 1_000
TOOL_RESULT_CHARS = 30_000
MODEL_TRIES = 6
MODEL_FIRST_RETRY_SECONDS = 1.0
MODEL_RETRY_SECONDS = 45
MODEL_SILENCE_SECONDS = 300
# How long a run waits out an outage or a usage limit, and the longest Retry-After that it obeys.
OUTAGE_SECONDS = 6 * 60 * 60
OUTAGE_RETRY_SECONDS = 600
CONTEXT_TOKENS = 140_000
# For estimates of size. Current models take about this many characters of code as one token.
CHARS_A_TOKEN = 3
# Past the first share of the context, old tool output is dropped until the second share is left.
TRIM_SHARES = 0.7, 0.4
# An image is shrunk until its longer side has this many pixels, and costs at most these tokens.
IMAGE_PIXELS = 1_568
IMAGE_TOKENS = 3_300
IMAGE_BYTES = 20 * MB
IMAGE_PIXELS_READ = 50_000_000
CONTRACT_TRIES = 3
CONTRACT_CRITERIA = 12
PLANNER_SECONDS = 1_800
PLANNER_DOLLARS = 10
PLANNED_FEATURES = 100
JUDGE_TURNS = 60
JUDGE_SECONDS = 1_800
QUESTION_TURNS = 20
QUESTION_SECONDS = 300
JUDGE_COMMAND_SECONDS = 300
JUDGE_DIFF_CHARS = 120_000
# The judge gives its view of at most this many changes to confirm, earlier findings and open flags.
CHANGES_JUDGED = EARLIER_FINDINGS = FLAGS_JUDGED = 30
# The harness runs at most this many of the judge's commands again. Other faults get a second look.
REPRODUCTIONS = 10
# The budget of `evaluate`. It covers one reply of a model whose price is unknown.
EVALUATE_DOLLARS = 5

# A build's files are saved this often, or less often if saving would take over a tenth of the time.
SAVE_WORK_SECONDS = 5

# The running app
APP_START_SECONDS = 60
BROWSER_SECONDS = 15
SCREENSHOTS = 12
# How many pages are shown before and after a round, and how much of a long one.
COMPARED_PAGES = 10
SCREENSHOT_HEIGHT_PIXELS = 4_000
# For this long, those screenshots leave the cores to the project's evaluations.
SCREENSHOT_PATIENCE_SECONDS = 120
PREVIEW_IDLE_SECONDS = 15 * 60
PREVIEW_SECONDS = 60 * 60

# Jobs
QUEUE_THREADS = {"agents": 8, "checks": 2, "quick": 4}
LEASE_SECONDS = 20
PAUSE_SECONDS = 300
JOB_TRIES = 3
WORKER_SILENCE_SECONDS = 10
# With less free disk than this, running jobs are requeued. With less than twice this, none starts.
DISK_FREE_BYTES = 64 * MB
# A project stores the names of at most this many branches, and as many uncommitted files.
NAMES_KEPT = 500


def workspace_bytes() -> int:
    """Return how large one workspace may become. It depends on the machine, which can say."""
    return int(float(os.environ.get("HARNESSWEB_WORKSPACE_GB") or WORKSPACE_GB) * GB)
