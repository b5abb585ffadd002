"""What cargo knows about the project and this machine."""

import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NAME = "harnesslens"
LICENSES = ["LICENSE", "host/core/prices/LICENSE"]


class PackagingError(Exception):
    """A failure whose message is written for the person who ran the script."""


def cargo(*arguments: str) -> str:
    """Returns cargo's output. Its progress and errors go to the terminal."""
    command = [os.environ.get("CARGO", "cargo"), *arguments]
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def copy_files(paths: list[str], folder: Path) -> None:
    """Copies files of the project to the same paths below `folder`, so that links still lead."""
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / path, folder / path)


@dataclass(frozen=True)
class Project:
    version: str
    description: str
    license: str
    keywords: list[str]
    target: str
    """This machine, as Rust names it."""
    target_directory: Path

    @staticmethod
    def load() -> "Project":
        target = cargo("-vV").partition("host: ")[2].split()[0]
        if os.environ.get("CARGO_BUILD_TARGET", target) != target:
            raise PackagingError(f"packages are built for {target} only. Unset CARGO_BUILD_TARGET.")
        metadata = json.loads(cargo("metadata", "--no-deps", "--format-version", "1"))
        package = next(package for package in metadata["packages"] if package["name"] == NAME)
        return Project(
            version=package["version"],
            description=package["description"],
            license=package["license"],
            keywords=package["keywords"],
            target=target,
            target_directory=Path(metadata["target_directory"]),
        )

    @property
    def is_windows(self) -> bool:
        return "-windows-" in self.target

    @property
    def program_name(self) -> str:
        return f"{NAME}.exe" if self.is_windows else NAME
