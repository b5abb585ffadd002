"""Writes a .tar.gz that holds nothing of the builder's account or umask."""

import tarfile
from pathlib import Path, PurePosixPath


def normalize(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    # Windows has no executable bit to copy, and the program refuses a world-writable library.
    is_program = PurePosixPath(entry.name).parent.name == "bin"
    entry.mode = 0o755 if entry.isdir() or is_program else 0o644
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    entry.mtime = int(entry.mtime)
    return entry


def write_tarball(folder: Path, destination: Path) -> Path:
    """The tarball unpacks to one folder, of the same name as `folder`."""
    with tarfile.open(destination, "w:gz", compresslevel=6) as tarball:
        tarball.add(folder, arcname=folder.name, filter=normalize)
    return destination
