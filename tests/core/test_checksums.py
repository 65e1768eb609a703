import hashlib
import os
import time

import pytest

from graphmill.core import checksums


def test_large_file_is_hashed_once_per_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(checksums, "TIMESTAMP_RESOLUTION_SECONDS", -1)
    file = tmp_path / "edges"
    for content in (b"a" * checksums.MIN_CACHED_BYTES, b"b" * checksums.MIN_CACHED_BYTES):
        time.sleep(0.02)
        file.write_bytes(content)
        os.utime(file, (0, 0))
        assert checksums.compute_checksum(file) == hashlib.sha256(content).hexdigest()
    checksums._load_or_hash_content.cache_clear()  # as in the next run
    monkeypatch.setattr(checksums, "_hash_content", lambda _: pytest.fail("hashed again"))
    assert checksums.compute_checksum(file) == hashlib.sha256(content).hexdigest()
