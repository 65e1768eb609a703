"""Reading, decompression and decoding of input files, with size limits."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from compression import zstd
from dataclasses import dataclass
from pathlib import Path, PurePath
from string.templatelib import Template
from typing import IO, Any

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.messages import Option

MAX_BYTES = 8 << 30
MAX_UNPACKED_BYTES = 2 << 30
CHUNK_BYTES = 64 << 20
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError, EOFError)

_DECOMPRESSORS: dict[str, Callable[..., Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_XML_DECLARATION = re.compile(rb"""<\?xml[^>]{0,50}encoding=["']([\w.-]{1,30})""")


@dataclass
class InputFile:
    """The decompressed bytes of a file, and their encoding.

    `suffix` is that of the content, in lower case: `.csv` for `edges.CSV.gz`.
    """

    path: Path
    suffix: str
    content: bytes
    encoding: str

    @classmethod
    def read(cls, path: PathLike, encoding: str = "utf-8") -> InputFile:
        """Read and decompress `path`. A byte-order mark or XML declaration overrides `encoding`."""
        path = Path(path).expanduser()
        try:
            name, content = _unpack(path)
        except (OSError, lzma.LZMAError, zstd.ZstdError, *ZIP_ERRORS) as error:
            raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}.") from None
        bom_encodings = [name for bom, name in _BYTE_ORDER_MARKS.items() if content.startswith(bom)]
        if bom_encodings:
            encoding = bom_encodings[0]
        elif declaration := _XML_DECLARATION.match(content):
            encoding = declaration[1].decode()
        try:
            "".encode(encoding).decode(encoding)
            b"\n".decode(encoding, "replace")
        except LookupError, ValueError:
            raise InputError(f"{path}: there is no encoding {encoding!r}.") from None
        return cls(path, PurePath(name).suffix.lower(), content, encoding)

    def decode_prefix(self) -> str:
        """Decode the first 16 KiB for format detection, replacing invalid bytes."""
        return self.content[:16384].decode(self.encoding, "replace").replace("\r", "\n").lstrip()

    def decode_text(self) -> str:
        """Decode the content, and normalize CRLF and CR line endings to LF."""
        try:
            text = self.content.decode(self.encoding)
        except UnicodeDecodeError as error:
            line = self.content.count(b"\n", 0, error.start) + 1
            raise InputError(
                t"{self.path}, line {line}: this is not {self.encoding} text. Save the file as "
                t"UTF-8, or name its encoding: for example, set {Option('encoding', 'cp1252')}."
            ) from None
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def to_utf8(self) -> bytes:
        """Return `decode_text()` as UTF-8, without a copy if the content is ASCII with no CR."""
        if self.encoding == "utf-8" and self.content.isascii() and b"\r" not in self.content:
            return self.content
        return self.decode_text().encode(errors="replace")

    def make_error(self, cause: str | Template, line: int | None = None) -> InputError:
        location = f"{self.path}, line {line}" if line else self.path
        return InputError(t"{location}: {cause}")

    def open_archive(self) -> zipfile.ZipFile:
        """Open the content as a ZIP archive, and validate its uncompressed size."""
        archive = zipfile.ZipFile(io.BytesIO(self.content))
        validate_unpacked_size(self.path, sum(entry.file_size for entry in archive.infolist()))
        return archive


def validate_unpacked_size(path: Path, byte_count: int) -> None:
    if byte_count > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GiB. "
            f"A plain text file may hold {MAX_BYTES >> 30} GiB."
        )


def _unpack(path: Path) -> tuple[str, bytes]:
    """Return the file name and bytes of the content of `path`, decompressed by its suffix."""
    suffix = path.suffix.lower()
    if suffix in _DECOMPRESSORS:
        return path.stem, _read_stream(_DECOMPRESSORS[suffix](path), path)
    if suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            files = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
            members = [name for name in files if not PurePath(name).name.startswith(".")]
            if len(members) != 1:
                member_list = ", ".join(members[:5])
                raise InputError(
                    f"{path}: holds {len(members)} files ({member_list}). Unpack the one to read."
                )
            validate_unpacked_size(path, archive.getinfo(members[0]).file_size)
            return members[0], archive.read(members[0])
    if not path.is_file():
        return path.name, _read_stream(path.open("rb"), path)  # a pipe has no size to check
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: holds more than the limit of {MAX_BYTES >> 30} GiB.")
    return path.name, path.read_bytes()


def _read_stream(stream: IO[bytes], path: Path) -> bytes:
    """Read and close `stream`; raise `InputError` once it exceeds `MAX_UNPACKED_BYTES`."""
    chunks, byte_count = [], 0
    with stream:
        while chunk := stream.read(CHUNK_BYTES):
            chunks.append(chunk)
            byte_count += len(chunk)
            validate_unpacked_size(path, byte_count)
    return b"".join(chunks)
