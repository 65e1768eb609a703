"""Download of a data set's files, with a cache, checksums, retries and fallback sources."""

import gzip
import hashlib
import re
import tarfile
import tempfile
import time
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import requests
from filelock import FileLock
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from graphmill.core.atomic import copy_file, write_atomically
from graphmill.core.cache import get_cache_directory
from graphmill.core.errors import InputError
from graphmill.datasets.dataset import list_sources

TIMEOUT_SECONDS = 30
RETRY_DELAYS_SECONDS = (1.0, 4.0)
MAX_RETRY_AFTER_SECONDS = 60
# Far above the size of any file in the catalog; larger content fails its checksum.
MAX_CONTENT_BYTES = 1 << 28

_READ_ERRORS = (OSError, EOFError, KeyError, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class DownloadSource:
    """One URL of `file`. `sha256` is that of the archive `member`, or of the gunzipped content."""

    dataset: str
    file: str
    sha256: str
    url: str
    member: str = ""
    mirror_path: str = ""


def load_sources(dataset: str) -> list[DownloadSource]:
    return [DownloadSource(**row) for row in list_sources(dataset)]


def fetch_files(sources: list[DownloadSource], mirror: str | None = None) -> list[Path]:
    """Return the cached paths of one data set's files, downloading those that fail their checksum.

    If `mirror`, a directory or a URL, is set, it replaces the URLs of `sources`.
    """
    directory = get_cache_directory("downloads") / sources[0].dataset
    directory.mkdir(parents=True, exist_ok=True)
    by_file: dict[Path, list[DownloadSource]] = {}
    for source in sources:
        by_file.setdefault(directory / source.file, []).append(source)
    with FileLock(f"{directory}.lock"), tempfile.TemporaryDirectory() as temporary_directory:
        downloader = Downloader(Path(temporary_directory))
        for target, candidates in by_file.items():
            if not (
                target.exists() and _compute_sha256(target.read_bytes()) == candidates[0].sha256
            ):
                content = _fetch_verified_content(candidates, mirror, downloader, target)
                with write_atomically(target) as temporary_path:
                    temporary_path.write_bytes(content)
    return list(by_file)


def _fetch_verified_content(
    candidates: list[DownloadSource], mirror: str | None, downloader: Downloader, target: Path
) -> bytes:
    """Return the content of the first of `candidates` whose checksum matches, or raise."""
    sources_by_location = {source.url: source for source in candidates}
    if mirror:
        if mirror.startswith("file:"):
            mirror = url2pathname(urlsplit(mirror).path)
        sources_by_location = {}
        for source in candidates:
            if path := source.mirror_path:
                location = f"{mirror.rstrip('/')}/{quote(path) if _is_url(mirror) else path}"
                sources_by_location[location] = source
    failures = []
    for location, source in sources_by_location.items():
        try:
            content = _read_content(downloader.get(location), source)
        except _READ_ERRORS as error:
            failures.append(f"  {mask_credentials(location)}: {error}")
            continue
        if _compute_sha256(content) == source.sha256:
            return content
        failures.append(f"  {mask_credentials(location)}: SHA-256 mismatch")
    expected = candidates[0]
    raise InputError(
        f"Could not get {expected.file} of {expected.dataset}. Tried:\n"
        + "\n".join(failures)
        + "\n"
        f"To supply it by hand, unpack it and save it as {target} (SHA-256 {expected.sha256}), "
        "or point GRAPHMILL_MIRROR at a copy of the downloads."
    )


class Downloader:
    """Downloads each URL once into `directory`, since one archive often holds several files."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._results: dict[str, Path | OSError] = {}

    def get(self, location: str) -> Path:
        """Return a local path for `location`, a path or URL. A failed download raises `OSError`."""
        if not _is_url(location):
            return Path(location).expanduser()
        if location not in self._results:
            self._results[location] = self._download(
                location, self._directory / str(len(self._results))
            )
        result = self._results[location]
        if isinstance(result, OSError):
            raise result
        return result

    @staticmethod
    def _download(url: str, path: Path) -> Path | OSError:
        """Download `url` to `path`, and return `path` or the error.

        Connection errors, HTTP 429 and 5xx are retried after `RETRY_DELAYS_SECONDS`.
        """
        delays = list(RETRY_DELAYS_SECONDS)
        while True:
            try:
                with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
                    response.raise_for_status()
                    with path.open("wb") as file:
                        file.writelines(response.iter_content(1 << 16))
            except requests.RequestException as error:
                status = None if error.response is None else error.response.status_code
                if not delays or (status and status < 500 and status != 429):
                    return OSError(f"HTTP status {status}" if status else type(error).__name__)
                time.sleep(max(delays.pop(0), _parse_retry_after(error.response)))
            else:
                return path


def _parse_retry_after(response: requests.Response | None) -> float:
    """Return the delay in seconds that the server asks for, or 0 without a valid header."""
    header = "0" if response is None else response.headers.get("Retry-After", "0")
    try:
        return Retry(retry_after_max=MAX_RETRY_AFTER_SECONDS).parse_retry_after(header)
    except InvalidHeader:
        return 0


def _read_content(path: Path, source: DownloadSource) -> bytes:
    """Return the decompressed content of `source`. Nothing is extracted, so no path can escape."""
    if source.member and source.url.endswith(".zip"):
        with zipfile.ZipFile(path) as zip_archive, zip_archive.open(source.member) as member:
            return member.read(MAX_CONTENT_BYTES)
    if source.member:
        with tarfile.open(path) as tar_archive:
            member_file = tar_archive.extractfile(source.member)
            return member_file.read(MAX_CONTENT_BYTES) if member_file else b""
    with path.open("rb") as file:
        content = file.read(MAX_CONTENT_BYTES)
    # A file that is served with `Content-Encoding: gzip` arrives unpacked.
    if source.url.endswith(".gz") and _compute_sha256(content) != source.sha256:
        with gzip.open(path) as decompressed:
            return decompressed.read(MAX_CONTENT_BYTES)
    return content


def mask_credentials(location: str) -> str:
    """Return `location` with the user name and password of a URL replaced by `***`."""
    return re.sub(r"(?<=://).*@", "***@", location) if _is_url(location) else location


def _compute_sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _is_url(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def copy_files(directory: Path, files: list[Path]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for file in files:
        copy_file(file, directory / file.name)
