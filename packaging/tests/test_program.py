"""The program does its job, whichever package it came from."""

import json
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from user import ROOT, TIMEOUT, VERSION, Packages, User, find_program

FIXTURE = ROOT / "fixtures/claude-code/basic"
[TRANSCRIPT] = FIXTURE.glob("home/.claude/projects/*/*.jsonl")
MODEL_CALLS = json.loads((FIXTURE / "truth.json").read_bytes())["model_calls"]
DEMO_SESSIONS = 10


@pytest.fixture(scope="module", params=["pip", "npm", "npm-global", "archive"])
def program(
    request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory, packages: Packages
) -> Path:
    installer = User(tmp_path_factory.mktemp(request.param))
    if request.param == "pip":
        return installer.pip_install(packages.wheel)
    if request.param == "npm":
        return installer.npm_install(packages.launcher, packages.platform)
    if request.param == "npm-global":
        return installer.npm_install_global(packages.launcher, packages.platform)
    return installer.unpack(packages.archive)


def test_it_has_the_version_of_the_crate(user: User, program: Path) -> None:
    assert user.run(program, "--version").stdout.split()[:2] == ["harnesslens", VERSION]


def test_it_has_an_adapter_for_every_harness(user: User, program: Path) -> None:
    listed = {adapter["id"] for adapter in user.json(program, "adapters")["adapters"]}
    assert listed == {plugin.parent.name for plugin in ROOT.glob("adapters/*/plugin")}


def test_it_adds_up_the_demo(user: User, program: Path) -> None:
    assert user.json(program, "stats", "--demo")["totals"]["sessions"] == DEMO_SESSIONS


def test_it_reads_standard_input(user: User, program: Path) -> None:
    stats = user.json(program, "stats", "-", stdin=TRANSCRIPT.read_text(encoding="utf-8"))
    assert stats["totals"]["model_calls"] == MODEL_CALLS


def test_an_argument_arrives_unchanged(user: User, program: Path) -> None:
    name = "it's  $HOME; é.jsonl"
    shutil.copyfile(TRANSCRIPT, user.home / name)
    assert user.json(program, "stats", name)["totals"]["model_calls"] == MODEL_CALLS


def test_a_failure_keeps_its_exit_code_and_message(user: User, program: Path) -> None:
    assert "--unknown" in user.run(program, "stats", "--unknown", exit_code=2).stderr
    assert "absent.jsonl" in user.run(program, "stats", "absent.jsonl", exit_code=3).stderr


def test_a_closed_pipe_ends_it_quietly(user: User, program: Path) -> None:
    # The demo's events are several times what a pipe holds, so a write must fail.
    with user.start(program, "events", "--demo") as process:
        assert process.stdout and process.stderr
        assert json.loads(process.stdout.readline())
        process.stdout.close()
        assert process.wait(TIMEOUT) == 0
        assert process.stderr.read() == b""


def test_it_installs_and_runs_a_drop_in(user: User, program: Path, example_library: Path) -> None:
    home = ROOT / "fixtures/example/basic/home"
    user.run(program, "adapters", "install", example_library)
    found = user.json(program, "sessions", "--harness", "example", "--example-home", home)
    assert [session["harness"] for session in found["sessions"]] == ["example"]


def test_uvx_runs_the_wheel(user: User, packages: Packages) -> None:
    uvx = find_program("uvx", Path(sysconfig.get_path("scripts")))
    options = ["--offline", "--python", sys.executable, "--from", str(packages.wheel)]
    stats = user.json(uvx, *options, "harnesslens", "stats", "--demo")
    assert stats["totals"]["sessions"] == DEMO_SESSIONS


def test_pipx_runs_the_wheel(user: User, packages: Packages) -> None:
    user.environment["PIP_NO_INDEX"] = "1"
    pipx = [sys.executable, "-m", "pipx", "run", "--spec", str(packages.wheel)]
    stats = user.json(*pipx, "harnesslens", "stats", "--demo")
    assert stats["totals"]["sessions"] == DEMO_SESSIONS
