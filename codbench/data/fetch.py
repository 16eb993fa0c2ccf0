"""Getting a dataset from its publisher, or from an archive that the user downloaded."""

from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from codbench.data.fetch_download import download
from codbench.data.fetch_unpack import check_archive_size, unpack
from codbench.errors import CodbenchError, suggest
from codbench.io.digests import file_digest, json_digest
from codbench.progress import say

DOWNLOADS = ".downloads"  # in the data folder: the disk that has room for datasets


@dataclass(frozen=True)
class Source:
    """`page` is for a browser; `url` gives the archive. The checksums are a third party's."""

    name: str
    contents: str
    terms: str
    page: str
    url: str | None = None
    sha256: str | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.contents}\n  Terms: {self.terms}\n  From:  {self.page}"


def _drive(file_id: str) -> tuple[str, str]:
    # `confirm` skips the page on which Drive says that it cannot scan a large file.
    return (
        f"https://drive.google.com/file/d/{file_id}/view",
        f"https://drive.usercontent.google.com/download?id={file_id}&export=download&confirm=t",
    )


_CAMO_TERMS = "CC BY-NC-SA 4.0"
_COD10K_TERMS = "non-commercial use only"
_BUNDLE_TERMS = f"those of its parts (CAMO: {_CAMO_TERMS}; COD10K: {_COD10K_TERMS})"
SOURCES = (
    Source(
        "test-bundle",
        "the standard test sets, as packed for SINet-V2 (Fan et al.)",
        _BUNDLE_TERMS,
        *_drive("1V0iSEdYJrT0Y_DHZfVGMg6TySFRNTy4o"),
        "5d1a4244d513f78682b42cb89b759d44cc462ce9d3ae78d18974b2790e3aa310",
    ),
    Source(
        "train-bundle",
        "the 4040 training pairs of CAMO and COD10K, as packed for SINet-V2 (Fan et al.)",
        _BUNDLE_TERMS,
        *_drive("1M8-Ivd33KslvyehLK9_IUBGJ_Kf52bWG"),
    ),
    Source(
        "COD10K",
        "all 10,000 images, with instance masks and attributes (Fan et al.)",
        _COD10K_TERMS,
        *_drive("1vRYAie0JcNStcSwagmCq55eirGyMYGm5"),
        "3bd100640dde83b05f9af2932ae633d4894c899092fcbda712f7ff447a97b1e4",
    ),
    Source(
        "CAMO",
        "1000 training and 250 test pairs, in CAMO-V.1.0.zip (Le et al.)",
        _CAMO_TERMS,
        "https://sites.google.com/view/ltnghia/research/camo",
        sha256="510eaeef5bbcb626016b1a13f61e269002f60b8b05234cd7d51a9a7399410cc5",
    ),
    Source(
        "NC4K",
        "4121 test pairs (Lv et al.)",
        "no licence is stated; ask its authors about any use beyond research",
        *_drive("1kzpX_U3gbgO9MuwZIWTuRVpiB7V6yrAQ"),
        "1e9c446fade4647c38952b496eed355686b90c408bbf17474368b1d8b4fd5695",
    ),
    Source(
        "S-COD",
        "scribble labels for the training images",
        "see its publisher; the images keep the terms of CAMO and COD10K",
        *_drive("1u7PRtZDu2vXCRe0o2SplVYa7ESoZQFR-"),
    ),
)


def find_source(name: str) -> Source:
    for source in SOURCES:
        if source.name.casefold() == name.casefold():
            return source
    known = [source.name for source in SOURCES]
    raise CodbenchError(f"There is no dataset {name!r} to fetch. {suggest(name, known)}")


def fetch(source: Source, root: Path, archive: Path | None = None) -> Path:
    """Put a dataset into `root/<its name>`, whole or not at all, and return that folder.

    Without `archive`, it is downloaded. A folder that is already there is never touched.
    """
    target, work = root / source.name, root / DOWNLOADS
    if target.exists():
        raise CodbenchError(f"{target} is already there. Remove it to fetch it again.")
    by_hand = f"Download it from {source.page} in a browser, and pass the file with --archive."
    if archive is None and source.url is None:
        raise CodbenchError(f"{source.name} has no direct link. {by_hand}")
    work.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(work / f"{source.name}.lock", timeout=0):
            if archive is not None:
                _install(source, archive, target, work)
            elif source.url is not None:
                # Named by its address, so that bytes from two mirrors are never joined.
                partial = work / f"{source.name}-{json_digest(source.url)[:8]}.partial"
                download(source.url, partial, by_hand)
                complete = partial.replace(work / f"{source.name}.zip")
                _install(source, complete, target, work)
                complete.unlink()
    except Timeout as error:
        raise CodbenchError(f"Another codbench is fetching {source.name} into {root}.") from error
    return target


def _install(source: Source, archive: Path, target: Path, work: Path) -> None:
    if not archive.is_file():
        raise CodbenchError(f"There is no file {archive}.")
    check_archive_size(archive.stat().st_size, archive)
    digest = file_digest(archive)
    if source.sha256 is None:
        say(f"No checksum is known for {source.name}. This archive's SHA-256 is {digest}.")
    elif digest != source.sha256.lower():
        raise CodbenchError(
            f"{archive} has the SHA-256 {digest}, not {source.sha256}. It is damaged or another "
            "release, and was not unpacked. If you trust it, pass it with --archive and its own "
            "checksum with --sha256."
        )
    unpack(archive, target, work / f"{source.name}.unpacking")
