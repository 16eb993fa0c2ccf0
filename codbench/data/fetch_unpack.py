"""Unpacking a zip archive: plain files only, inside one folder, within limits."""

import shutil
import stat
import zlib
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo

from codbench.errors import CodbenchError
from codbench.io.pairing import is_litter
from codbench.progress import track

GB = 10**9
MAX_ARCHIVE_BYTES = 20 * GB
MAX_UNPACKED_BYTES = 40 * GB
MAX_FILES = 500_000


def check_archive_size(size: int, what: object) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise CodbenchError(f"{what} is over the limit of {MAX_ARCHIVE_BYTES / GB:g} GB.")


def check_room(needed: int, folder: Path) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise CodbenchError(f"{folder} has {free / GB:.1f} GB free; {needed / GB:.1f} are needed.")


def unpack(archive: Path, target: Path, scratch: Path) -> None:
    """Unpack into `scratch`, a folder of ours on the same disk, and rename that to `target`."""
    shutil.rmtree(scratch, ignore_errors=True)  # left by a run that was killed
    try:
        with ZipFile(archive) as zipped:
            members = _members(zipped, archive)
            check_room(sum(member.file_size for member in members.values()), scratch.parent)
            for parts, member in track(members.items(), "Unpacking", len(members)):
                path = scratch.joinpath(*parts)
                path.parent.mkdir(parents=True, exist_ok=True)
                # zipfile reads no further than the stated size, and checks each file's CRC.
                with zipped.open(member) as packed, path.open("xb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
        scratch.rename(target)
    except (BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise CodbenchError(f"Cannot unpack {archive}: {error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _members(zipped: ZipFile, archive: Path) -> dict[tuple[str, ...], ZipInfo]:
    """The files to write, by the parts of their paths. Everything is checked before any is."""
    listed = zipped.infolist()
    if len(listed) > MAX_FILES or sum(each.file_size for each in listed) > MAX_UNPACKED_BYTES:
        raise CodbenchError(
            f"{archive} unpacks to more than the limit of {MAX_FILES:,} files "
            f"or {MAX_UNPACKED_BYTES / GB:g} GB."
        )
    members: dict[tuple[str, ...], ZipInfo] = {}
    for member in listed:
        path = PureWindowsPath(member.filename)  # knows both separators, and drives
        escapes = path.anchor or ".." in path.parts or ":" in member.filename
        if escapes or stat.S_ISLNK(member.external_attr >> 16):
            raise CodbenchError(
                f"{archive} holds {member.filename!r}, a link or a path that may lead out of the "
                "folder. Nothing was unpacked."
            )
        if member.filename.endswith(("/", "\\")) or any(map(is_litter, path.parts)):
            continue
        if members.setdefault(path.parts, member) is not member:
            raise CodbenchError(f"{archive} holds {member.filename!r} twice.")
    if not members:
        raise CodbenchError(f"{archive} holds no files.")
    return members
