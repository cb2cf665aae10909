"""Programs that some tests need. Without one a test is skipped, except in CI, where it fails."""

import os
import shutil
import subprocess
from functools import cache

import pytest

from tests.harness.processes import ROOT

NODE_DIR = ROOT / "tests" / "node"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(f"{name} on PATH")


@cache
def helm(major):
    """Helm of that major version, as `helm3`, `helm4` or plain `helm`."""
    for path in filter(None, map(shutil.which, (f"helm{major}", "helm"))):
        version = subprocess.run([path, "version", "--short"], capture_output=True, text=True, check=True).stdout
        if version.startswith(f"v{major}."):
            return path
    return missing(f"Helm {major} on PATH, as helm or helm{major}")


def node(major):
    """Node.js of at least that version, with the packages of tests/node."""
    path = program("node")
    version = subprocess.run([path, "--version"], capture_output=True, text=True, check=True).stdout
    if int(version[1:].split(".")[0]) < major:
        missing(f"Node.js {major} or later")
    if not (NODE_DIR / "node_modules").is_dir():
        missing("the packages that `npm ci --prefix tests/node` installs")
    return path
