"""Tries to parse a long text in a process of its own, which can be ended if that takes too long.

The parser cannot be interrupted, and stops every other thread while it runs. On some broken files
its time grows with the square of their length, which would freeze a worker for minutes.
"""

import resource
import subprocess
import sys
from functools import lru_cache

from ast_grep_py import SgRoot


@lru_cache(maxsize=32)
def finishes(text: str, grammar: str, cpu_seconds: int) -> bool:
    # Run as a file, it imports none of the checks.
    command = [sys.executable, "-P", __file__, grammar, str(cpu_seconds)]
    trial = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    # Only a signal, for the time limit or a crash in the parser, says anything about the text.
    if trial.returncode > 0:
        trial.check_returncode()
    return trial.returncode == 0


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[2]),) * 2)
    SgRoot(sys.stdin.buffer.read().decode(), sys.argv[1])
