"""The wheel: the program with its adapters bundled, built by maturin as pyproject.toml says."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
import venv
import zipfile
from pathlib import Path

from packager.project import ROOT, Project


def install_maturin(project: Project) -> Path:
    environment = project.target_directory / "maturin-venv"
    programs = environment / ("Scripts" if project.is_windows else "bin")
    if shutil.which("pip", path=programs) is None:
        venv.create(environment, with_pip=True, symlinks=not project.is_windows)
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    install = [programs / "python", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.check_call(install + pyproject["build-system"]["requires"], stdout=sys.stderr)
    return programs / "maturin"


def build(project: Project, profile: str, out: Path) -> Path:
    maturin = install_maturin(project)
    with tempfile.TemporaryDirectory() as stage:
        # On Linux, maturin picks the oldest manylinux tag that the program's symbols allow.
        # `check` refuses a program that needs other libraries, which npm's copy would lack.
        command = [str(maturin), "build", "--profile", profile, "--auditwheel", "check"]
        subprocess.check_call([*command, "--out", stage], cwd=ROOT, stdout=sys.stderr)
        [wheel] = Path(stage).glob("*.whl")
        return Path(shutil.copyfile(wheel, out / wheel.name))


def read_program(project: Project, wheel: Path) -> bytes:
    suffix = f".data/scripts/{project.program_name}"
    with zipfile.ZipFile(wheel) as contents:
        [program] = [name for name in contents.namelist() if name.endswith(suffix)]
        return contents.read(program)
