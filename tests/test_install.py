"""Installed away from the checkout, the command serves Memos."""

import os
import shutil
import site
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.harness.mcp import stdio_lines, stdio_replies, tool_call, tool_reply
from tests.harness.processes import ROOT, environment, run

SHIPPED = ["pyproject.toml", "README.md", "LICENSE", "service", "cache", "metrics"]


async def ok(*command, **how):
    done = await run(command, **how)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_installed_outside_the_checkout(source, tmp_path, ana, memos_url):
    if source == "wheel":
        await ok(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path)
        (package,) = tmp_path.glob("*.whl")
    else:
        repository = tmp_path / "repository"
        repository.mkdir()
        for name in SHIPPED:
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, repository / name)
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        for step in (["init"], ["add", "."], ["commit", "--message", "all"]):
            await ok(*git, *step, cwd=repository)
        package = f"git+{repository.as_uri()}"
    venv = tmp_path / "venv"
    await ok(sys.executable, "-m", "venv", venv)
    paths = sysconfig.get_paths("venv", {"base": venv})
    # The dependencies are borrowed, so that no network is needed. A path named this way has its own .pth files
    # ignored, and with them an editable install of the checkout.
    Path(paths["purelib"], "borrowed.pth").write_text(os.linesep.join(site.getsitepackages()))  # noqa: ASYNC240
    python, command = (Path(paths["scripts"], name) for name in ("python", "memos-gateway"))
    flags = ["--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed"]
    await ok(python, "-m", "pip", "install", *flags, package, cwd=tmp_path)

    assert str(venv) in await ok(python, "-c", "import service; print(service.__file__)", cwd=tmp_path)
    env = environment(MEMOS_URL=memos_url, MEMOS_TOKEN=ana.token)
    output = await ok(command, env=env, cwd=tmp_path, stdin=stdio_lines(tool_call("create", content="installed")))
    assert await ana.text(tool_reply(stdio_replies(output)[1]["result"])[1]["uid"]) == "installed"
