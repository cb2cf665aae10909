#!/usr/bin/env python3
"""Runs the project from a checkout, in a virtual environment that it sets up with the pinned dependencies.

python3 dev.py serve [options of memos-gateway]
python3 dev.py test [options of pytest]
python3 dev.py lint
python3 dev.py generate
python3 dev.py bench [options of the benchmark]
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(PROGRAMS / "python")
COMMANDS = {
    "serve": [[str(PROGRAMS / "memos-gateway")]],
    "test": [[PYTHON, "-m", "pytest"]],
    "lint": [[PYTHON, "-m", "ruff", "check"], [PYTHON, "-m", "ruff", "format", "--check"], [PYTHON, "-m", "mypy"]],
    "generate": [[PYTHON, "-m", "tests.test_reference"], [PYTHON, "-m", "helm.dashboard"]],
    "bench": [[PYTHON, "-m", "bench"]],
}


def set_up(requirements: str) -> None:
    """Install a requirements file and the project, unless that is done. Standard output is left to MCP."""
    wanted = str(ROOT).encode() + (ROOT / requirements).read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    stamp = VENV / f"{requirements}.installed"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {requirements} into {VENV} ...", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    for what in (["-r", requirements], ["--no-deps", "--editable", "."]):
        subprocess.run([*install, *what], cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True)
    stamp.write_bytes(wanted)


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script runs before any installer has checked
        sys.exit("memos-gateway needs Python 3.11 or later.")
    if len(sys.argv) < 2 or sys.argv[1] not in COMMANDS:
        sys.exit(__doc__)
    os.chdir(ROOT)
    *first, last = COMMANDS[sys.argv[1]]
    last = [*last, *sys.argv[2:]]
    try:
        set_up("requirements.txt" if sys.argv[1] == "serve" else "requirements-dev.txt")
        for command in first:
            subprocess.run(command, check=True)
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
    if os.name == "nt":  # which has no exec
        sys.exit(subprocess.call(last))
    os.execv(last[0], last)


if __name__ == "__main__":
    main()
