"""What npm's launcher adds between the user and the program: signals, and its own errors."""

import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from user import IS_WINDOWS, TIMEOUT, Packages, User, find_program

unix_only = pytest.mark.skipif(IS_WINDOWS, reason="Windows has no signals and no executable bit")


@pytest.fixture(scope="module")
def launcher(tmp_path_factory: pytest.TempPathFactory, packages: Packages) -> Path:
    return User(tmp_path_factory.mktemp("npm")).npm_install(packages.launcher, packages.platform)


@pytest.fixture(scope="module")
def lone_launcher(tmp_path_factory: pytest.TempPathFactory, packages: Packages) -> Path:
    """The launcher's script, installed without the package of the platform."""
    installer = User(tmp_path_factory.mktemp("lone"))
    installer.npm_install(packages.launcher)
    return installer.home / "node_modules/harnesslens/bin/harnesslens.js"


def with_stand_in(user: User, lone_launcher: Path, script: str, mode: int = 0o755) -> Path:
    """Returns a copy of the launcher whose program is a shell script."""
    modules = user.home / "node_modules"
    shutil.copytree(lone_launcher.parents[1], modules / "harnesslens")
    cpu = user.run(find_program("node"), "--print", "process.arch").stdout.strip()
    program = modules / f"harnesslens-{sys.platform}-{cpu}/bin/harnesslens"
    program.parent.mkdir(parents=True)
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(mode)
    return modules / "harnesslens/bin/harnesslens.js"


@unix_only
@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"])
def test_a_signal_to_the_launcher_ends_the_program(user: User, launcher: Path, name: str) -> None:
    with user.start(launcher, "stats", "-") as process:
        assert process.stdin
        # This is more than a pipe holds, so the program is running once it has been written.
        process.stdin.write(b"\n" * 256 * 1024)
        process.stdin.flush()
        process.send_signal(signal.Signals[name])
        assert process.wait(TIMEOUT) == -signal.Signals[name]
        # A program that had been left behind would still hold the pipe open.
        with pytest.raises(BrokenPipeError):
            os.write(process.stdin.fileno(), b"\n")


@unix_only
@pytest.mark.parametrize("name", ["ABRT", "KILL", "PIPE", "SEGV", "TERM", "USR1", "XFSZ"])
def test_the_launcher_ends_by_the_signal_that_ended_the_program(
    user: User, lone_launcher: Path, name: str
) -> None:
    launcher = with_stand_in(user, lone_launcher, f"kill -{name} $$")
    assert user.run(launcher, exit_code=-signal.Signals[f"SIG{name}"]).stderr == ""


@unix_only
def test_the_launcher_waits_for_a_program_that_handles_a_signal(
    user: User, lone_launcher: Path
) -> None:
    script = "/bin/sleep 5 & trap 'kill $!; exit 7' TERM; kill -TERM $PPID; wait"
    user.run(with_stand_in(user, lone_launcher, script), exit_code=7)


@unix_only
def test_a_program_that_cannot_start_is_reported(user: User, lone_launcher: Path) -> None:
    launcher = with_stand_in(user, lone_launcher, "", mode=0o644)
    assert user.run(launcher, exit_code=126).stderr.startswith("error: cannot start the program")


def test_an_absent_package_is_named(user: User, lone_launcher: Path, packages: Packages) -> None:
    assert (
        packages.platform.name
        in user.run(find_program("node"), lone_launcher, exit_code=127).stderr
    )


@pytest.mark.parametrize(
    ("platform", "cpu", "named"),
    [("freebsd", "x64", "freebsd-x64"), ("linux", "arm64", "linux-arm64 without glibc")],
)
def test_an_unsupported_platform_is_told_to_build(
    user: User, lone_launcher: Path, platform: str, cpu: str, named: str
) -> None:
    preload = user.home / "platform.cjs"
    preload.write_text(f"""
        Object.defineProperty(process, "platform", {{ value: "{platform}" }});
        Object.defineProperty(process, "arch", {{ value: "{cpu}" }});
        process.report.getReport = () => ({{ header: {{}} }});
    """)
    result = user.run(find_program("node"), "--require", preload, lone_launcher, exit_code=127)
    assert f"no package for {named}." in result.stderr
    assert "cargo install" in result.stderr
