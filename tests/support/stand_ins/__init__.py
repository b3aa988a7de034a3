"""Small programs that print what the real agent programs were seen to print."""

import os
import sys
from pathlib import Path


def put_on_path(stand_in, name, folder, monkeypatch):
    source = Path(__file__).with_name(f"{stand_in}.py").read_text()
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!{sys.executable} -I\n{source}")
    (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
