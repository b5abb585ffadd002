"""The npm tarballs: a launcher for every platform, and a package with one platform's program."""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from packager.project import LICENSES, NAME, ROOT, PackagingError, Project, copy_files
from packager.tarball import write_tarball


@dataclass(frozen=True)
class Platform:
    """A platform, as Node names it."""

    os: str
    cpu: str

    @property
    def package_name(self) -> str:
        """The launcher derives the same name."""
        return f"{NAME}-{self.os}-{self.cpu}"


PLATFORMS = {
    "aarch64-apple-darwin": Platform("darwin", "arm64"),
    "x86_64-apple-darwin": Platform("darwin", "x64"),
    "aarch64-unknown-linux-gnu": Platform("linux", "arm64"),
    "x86_64-unknown-linux-gnu": Platform("linux", "x64"),
    "x86_64-pc-windows-gnu": Platform("win32", "x64"),
    "x86_64-pc-windows-msvc": Platform("win32", "x64"),
}


def platform_of(target: str) -> Platform:
    if target not in PLATFORMS:
        raise PackagingError(
            f"there is no npm package for {target}, only for {', '.join(PLATFORMS)}. "
            "Pass --archive-only to build the archive."
        )
    return PLATFORMS[target]


def pack(
    project: Project, name: str, fields: dict[str, object], files: dict[str, bytes], out: Path
) -> Path:
    manifest = {"name": name, "version": project.version, "license": project.license, **fields}
    with tempfile.TemporaryDirectory() as stage:
        folder = Path(stage, "package")
        (folder / "bin").mkdir(parents=True)
        (folder / "package.json").write_text(json.dumps(manifest, indent=2) + "\n", newline="\n")
        copy_files(LICENSES, folder)
        for path, content in files.items():
            (folder / path).write_bytes(content)
        return write_tarball(folder, out / f"{name}-{project.version}.tgz")


def build_launcher(project: Project, out: Path) -> Path:
    script = f"bin/{NAME}.js"
    fields: dict[str, object] = {
        "description": project.description,
        "keywords": project.keywords,
        "type": "module",
        "bin": {NAME: script},
        "engines": {"node": ">=20"},
        "optionalDependencies": {
            platform.package_name: project.version for platform in PLATFORMS.values()
        },
    }
    files = {
        # Reading it as text undoes a Windows checkout's line ends, which would break the `#!` line.
        script: (ROOT / "packaging/npm/launcher.js").read_text(encoding="utf-8").encode(),
        "README.md": (ROOT / "README.md").read_bytes(),
    }
    return pack(project, NAME, fields, files, out)


def build_platform(project: Project, platform: Platform, program: bytes, out: Path) -> Path:
    fields: dict[str, object] = {
        "description": f"The {NAME} program for {platform.os} on {platform.cpu}",
        "os": [platform.os],
        "cpu": [platform.cpu],
        # Yarn would otherwise keep the package zipped, where the program cannot be started.
        "preferUnplugged": True,
    }
    if platform.os == "linux":
        fields["libc"] = ["glibc"]
    files = {f"bin/{project.program_name}": program}
    return pack(project, platform.package_name, fields, files, out)
