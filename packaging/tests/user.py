"""A user with an empty home and no Rust, and the ways in which they install a package."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
import venv
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text(encoding="utf-8"))["package"]["version"]
IS_WINDOWS = os.name == "nt"
TIMEOUT = 120


def find_program(name: str, folder: Path | None = None) -> Path:
    found = shutil.which(name, path=folder)
    assert found, f"{name} is not in {folder or 'PATH'}"
    return Path(found)


class Packages:
    """The folder that scripts/package wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.wheel = self.find("*.whl")
        self.archive = self.find("*.zip" if IS_WINDOWS else "*.tar.gz")
        self.launcher = self.find(f"harnesslens-{VERSION}.tgz")
        self.platform = self.find(f"harnesslens-{sys.platform}-*.tgz")

    def find(self, pattern: str) -> Path:
        found = list(self.folder.glob(pattern))
        assert len(found) == 1, f"{self.folder} has {len(found)} files like {pattern}"
        return found[0]


class User:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.environment = {"HOME": str(home), "TMPDIR": str(home)}
        node = find_program("node")
        if IS_WINDOWS:
            for name in ("COMSPEC", "PATHEXT", "SYSTEMROOT"):
                self.environment[name] = os.environ[name]
            for name in ("APPDATA", "LOCALAPPDATA", "TEMP", "USERPROFILE"):
                self.environment[name] = str(home)
            self.environment["PATH"] = str(node.parent)
        else:
            # Node's own folder can be /usr/bin, which can hold Rust too.
            (home / "path").mkdir()
            (home / "path/node").symlink_to(node)
            self.environment["PATH"] = str(home / "path")

    def start(self, *command: str | Path) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            command, cwd=self.home, env=self.environment, stdin=pipe, stdout=pipe, stderr=pipe
        )

    def run(
        self, *command: str | Path, stdin: str = "", exit_code: int = 0
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            command,
            cwd=self.home,
            env=self.environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=TIMEOUT,
        )
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result

    def json(self, *command: str | Path, stdin: str = "") -> Any:
        return json.loads(self.run(*command, "--json", stdin=stdin).stdout)

    def pip_install(self, wheel: Path) -> Path:
        environment = self.home / "venv"
        programs = environment / ("Scripts" if IS_WINDOWS else "bin")
        venv.create(environment, symlinks=not IS_WINDOWS)
        self.run(
            sys.executable, "-m", "pip", "--python", environment, "install", "--no-index", wheel
        )
        return find_program("harnesslens", programs)

    def npm_install(self, *tarballs: Path) -> Path:
        self.run(find_program("npm"), "install", "--offline", "--prefix", self.home, *tarballs)
        return find_program("harnesslens", self.home / "node_modules/.bin")

    def npm_install_global(self, *tarballs: Path) -> Path:
        npm = find_program("npm")
        self.run(npm, "install", "--offline", "--global", "--prefix", self.home, *tarballs)
        return find_program("harnesslens", self.home if IS_WINDOWS else self.home / "bin")

    def unpack(self, archive: Path) -> Path:
        shutil.unpack_archive(archive, self.home)
        folder = self.home / archive.name.removesuffix(".tar.gz").removesuffix(".zip")
        return find_program("harnesslens", folder / "bin")
