"""The archive: a program that holds no adapter, and a library for each harness beside it."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from packager.project import LICENSES, NAME, ROOT, PackagingError, Project, cargo, copy_files
from packager.tarball import write_tarball

DOCUMENTS = ["CONTRIBUTING.md", "README.md", "SECURITY.md", *LICENSES]
LIBRARY_SUFFIXES = (".so", ".dylib", ".dll")


@dataclass(frozen=True)
class Binaries:
    program: Path
    libraries: dict[str, Path]
    """By the id of the adapter."""


def compile_binaries(profile: str) -> Binaries:
    ids = sorted(plugin.parent.name for plugin in ROOT.glob("adapters/*/plugin"))
    messages = cargo(
        "build",
        "--locked",
        "--no-default-features",
        "--message-format=json-render-diagnostics",
        f"--profile={profile}",
        f"--package={NAME}",
        *(f"--package={NAME}-{adapter}-plugin" for adapter in ids),
    )

    # Cargo reports each file's path, whatever the system, the profile and the target folder.
    files = {}
    for line in messages.splitlines():
        message = json.loads(line)
        if message["reason"] != "compiler-artifact":
            continue
        for file in map(Path, message["filenames"]):
            if str(file) == message["executable"] or file.suffix in LIBRARY_SUFFIXES:
                files[message["target"]["name"]] = file

    libraries = {adapter: files[f"{NAME}_{adapter.replace('-', '_')}_plugin"] for adapter in ids}
    return Binaries(files[NAME], libraries)


def check_loads(program: Path, library: Path) -> None:
    command = [str(program), "adapters", "check", str(library)]
    check = subprocess.run(command, capture_output=True, encoding="utf-8")
    if check.returncode != 0:
        raise PackagingError(
            f"{library.name} does not load in the program that was just built:\n"
            f"{check.stdout}{check.stderr}"
        )


def lay_out(project: Project, binaries: Binaries, folder: Path) -> None:
    program = folder / "bin" / project.program_name
    adapters = folder / ("bin/harnesslens-adapters" if project.is_windows else "lib/harnesslens")
    adapters.mkdir(parents=True)
    program.parent.mkdir(exist_ok=True)

    shutil.copy(binaries.program, program)
    for adapter, built in binaries.libraries.items():
        library = adapters / f"{adapter}{built.suffix}"
        shutil.copyfile(built, library)
        check_loads(program, library)
    copy_files(DOCUMENTS, folder)
    shutil.copytree(ROOT / "docs", folder / "docs")


def build(project: Project, profile: str, out: Path) -> Path:
    # The program would refuse the copies of its libraries if they were world-writable.
    os.umask(0o022)
    binaries = compile_binaries(profile)
    name = f"{NAME}-{project.version}-{project.target}"
    # Not the system's temporary folder, where running a program may be forbidden.
    with tempfile.TemporaryDirectory(dir=project.target_directory) as stage:
        folder = Path(stage, name)
        lay_out(project, binaries, folder)
        if project.is_windows:
            return Path(shutil.make_archive(str(out / name), "zip", stage, name))
        return write_tarball(folder, out / f"{name}.tar.gz")
