"""What the packages hold, and what they say about themselves."""

import hashlib
import json
import re
import sys
import tarfile
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any

import pytest

from user import ROOT, VERSION, Packages, User

LICENCES = ("LICENSE", "host/core/prices/LICENSE")


def read_member(tarball: Path, name: str) -> bytes:
    with tarfile.open(tarball) as contents:
        member = contents.extractfile(f"package/{name}")
        assert member
        return member.read()


def read_manifest(tarball: Path) -> Any:
    return json.loads(read_member(tarball, "package.json"))


def test_every_package_has_its_checksum(packages: Packages) -> None:
    expected = set()
    for package in (packages.archive, packages.launcher, packages.platform, packages.wheel):
        expected.add(f"{hashlib.sha256(package.read_bytes()).hexdigest()}  {package.name}\n")
    sums = (packages.folder / "SHA256SUMS").read_bytes().decode()
    assert set(sums.splitlines(keepends=True)) == expected


def test_the_wheel_has_the_licence_and_the_readme(user: User, packages: Packages) -> None:
    with zipfile.ZipFile(packages.wheel) as wheel:
        wheel.extractall(user.home, [name for name in wheel.namelist() if ".dist-info/" in name])
    [info] = user.home.glob("*.dist-info")
    for licence in LICENCES:
        assert (info / "licenses" / licence).read_bytes() == (ROOT / licence).read_bytes()
    metadata = PathDistribution(info).metadata
    assert metadata["License"] == "MIT"
    assert metadata["Description"].split() == (ROOT / "README.md").read_text("utf-8").split()


@pytest.mark.skipif(sys.platform != "linux", reason="manylinux tags are for Linux")
def test_the_wheels_tag_is_the_one_that_auditwheel_finds(user: User, packages: Packages) -> None:
    report = user.run(sys.executable, "-m", "auditwheel", "show", packages.wheel).stdout
    found = re.search(r'platform\s+tag:\s+"(manylinux_\w+)"', report)
    assert found, report
    assert found[1] in packages.wheel.stem.split("-")[-1].split(".")


def test_the_launcher_depends_on_five_platforms_at_its_own_version(packages: Packages) -> None:
    platforms = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64", "win32-x64"]
    expected = {f"harnesslens-{platform}": VERSION for platform in platforms}
    assert read_manifest(packages.launcher)["optionalDependencies"] == expected


def test_the_platforms_package_is_for_this_platform_only(packages: Packages) -> None:
    manifest = read_manifest(packages.platform)
    [system], [cpu] = manifest["os"], manifest["cpu"]
    assert manifest["name"] == f"harnesslens-{system}-{cpu}"
    assert manifest.get("libc") == (["glibc"] if sys.platform == "linux" else None)


def test_the_npm_packages_have_the_licence_and_no_install_script(packages: Packages) -> None:
    for tarball in (packages.launcher, packages.platform):
        for licence in LICENCES:
            assert read_member(tarball, licence) == (ROOT / licence).read_bytes()
        assert "scripts" not in read_manifest(tarball)


def test_the_archive_has_the_manual_and_no_bundled_adapter(user: User, packages: Packages) -> None:
    program = user.unpack(packages.archive)
    for document in ("CONTRIBUTING.md", "README.md", "SECURITY.md", "docs/install.md", *LICENCES):
        assert (program.parents[1] / document).read_bytes() == (ROOT / document).read_bytes()
    # Away from its libraries, the program has only the adapters that were linked into it.
    moved = program.rename(user.home / program.name)
    assert user.json(moved, "adapters")["adapters"] == []
