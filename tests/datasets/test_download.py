import gzip
import hashlib
import io
import tarfile
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from graphmill import InputError
from graphmill.datasets import download
from graphmill.datasets.dataset import load_catalog
from graphmill.datasets.download import DownloadSource, fetch_files, load_sources
from graphmill.datasets.loading import read_dataset

CONTENT = b"a b\nb c\n" * 500
CONTENT_SHA256 = hashlib.sha256(CONTENT).hexdigest()


def build_archives():
    tar_buffer, zip_buffer = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar_buffer, mode="w:gz") as archive:
        for name in ("../../escaped.txt", "inner/edges.txt"):
            member = tarfile.TarInfo(name)
            member.size = len(CONTENT)
            archive.addfile(member, io.BytesIO(CONTENT))
    with zipfile.ZipFile(zip_buffer, "w") as archive:
        archive.writestr("inner/edges.txt", CONTENT)
    return {"/a.tgz": tar_buffer.getvalue(), "/a.zip": zip_buffer.getvalue()}


FILES = build_archives() | {
    "/good": CONTENT,
    "/a.gz": gzip.compress(CONTENT),
    "/page": b"<html>Sorry",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http_server.requested_paths.append(self.path)
            statuses = {"/moved": 302, "/gone": 404, "/busy": 503}
            body = FILES.get(self.path, CONTENT)
            if self.path == "/silent":
                time.sleep(0.5)
                return
            if self.path == "/limited" and len(http_server.requested_paths) == 1:
                statuses[self.path] = http_server.retry_status
            self.send_response(statuses.get(self.path, 200))
            if self.path == "/limited":
                self.send_header("Retry-After", http_server.retry_after)
            self.send_header("Location", "/good")
            self.send_header("Content-Encoding", http_server.encoding)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if self.path == "/cut" else body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("GRAPHMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_DELAYS_SECONDS", (0,))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http_server:
        http_server.requested_paths, http_server.url = (
            [],
            f"http://127.0.0.1:{http_server.server_port}",
        )
        http_server.encoding = "identity"
        threading.Thread(target=http_server.serve_forever, args=[0.01]).start()
        yield http_server
        http_server.shutdown()


def make_sources(server, *paths, member=""):
    return [
        DownloadSource("toy", "edges.txt", CONTENT_SHA256, server.url + path, member, path[1:])
        for path in paths
    ]


def test_fetch_skips_failing_sources_and_caches_result(server):
    sources = make_sources(server, "/gone", "/busy", "/page", "/cut", "/moved")
    for _ in range(2):
        assert fetch_files(sources)[0].read_bytes() == CONTENT
    assert server.requested_paths == [
        "/gone",
        "/busy",
        "/busy",
        "/page",
        "/cut",
        "/cut",
        "/moved",
        "/good",
    ]
    fetch_files(sources)[0].write_text("damaged")
    assert fetch_files(sources[-1:])[0].read_bytes() == CONTENT


def test_fetch_error_lists_attempts_and_leaves_no_file(server, tmp_path, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(
        InputError, match=r"(?s)gone: HTTP status 404.*silent: ReadTimeout.*by hand"
    ):
        fetch_files(make_sources(server, "/gone", "/silent"))
    directory = tmp_path / "cache" / "downloads" / "toy"
    assert not list(directory.iterdir())
    (directory / "edges.txt").write_bytes(CONTENT)
    assert fetch_files(make_sources(server, "/gone")) == [directory / "edges.txt"]


@pytest.mark.parametrize("path", ["/a.tgz", "/a.zip", "/a.gz"])
def test_fetch_reads_archive_member_without_extracting(server, path, tmp_path):
    (file,) = fetch_files(
        make_sources(server, path, member="" if path == "/a.gz" else "inner/edges.txt")
    )
    assert file.read_bytes() == CONTENT
    assert [text_file.name for text_file in tmp_path.rglob("*.txt")] == ["edges.txt"]


def test_mirror_replaces_source_urls(server, tmp_path):
    sources = [
        DownloadSource("toy", "edges.txt", CONTENT_SHA256, f"{server.url}/original", "", "good")
    ]
    with pytest.raises(InputError, match="No such file"):
        fetch_files(sources, str(tmp_path))
    assert fetch_files(sources, server.url)[0].read_bytes() == CONTENT
    assert server.requested_paths == ["/good"]


def test_every_catalog_file_has_source_with_mirror_path():
    for name, entry in load_catalog("downloads").items():
        assert set(entry.files.values()) <= {s.file for s in load_sources(name) if s.mirror_path}


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("fb15k", {"entities": 14951, "relations": 1345, "triples": 592213}),
        ("fb15k-237", {"entities": 14541, "relations": 237, "triples": 310116}),
        ("wn18", {"entities": 40943, "triples": 151442}),
        ("nations-tensor", {"entities": 14, "relations": 56, "unknown_entries": 1219}),
        ("email-enron", {"nodes": 36692, "rows": 367662, "edges": 183831}),
        ("email-eu-core", {"edges": 25571, "self_loops": 642, "classes": 42}),
        ("ca-grqc", {"nodes": 5242, "pairs": 14484, "self_loops": 12}),
        ("celegansneural", {"nodes": 297, "edges": 2359, "parallel_edges": 14}),
        ("blogcatalog", {"nodes": 10312, "edges": 333983, "classes": 39}),
        ("citeseer", {"nodes": 3327, "pairs": 4552, "labelled_nodes": 3312}),
        ("minesweeper", {"nodes": 10000, "pairs": 39402}),
    ],
)
def test_real_datasets_have_published_counts(mirror, name, counts):
    entry = load_catalog("downloads")[name]
    directory = fetch_files(load_sources(name), mirror)[0].parent
    files = {key: directory / file for key, file in entry.files.items()}
    actual = read_dataset(files, {"directed": entry.directed}, verified=True).counts
    assert {key: actual[key] for key in counts} == counts


@pytest.mark.parametrize(("path", "member"), [("/a.gz", ""), ("/a.tgz", "inner/edges.txt")])
def test_fetch_accepts_gzip_content_encoding(server, path, member):
    server.encoding = "gzip"
    assert fetch_files(make_sources(server, path, member=member))[0].read_bytes() == CONTENT


def test_mirror_accepts_file_url(server, tmp_path):
    directory = tmp_path / "my mirror"
    directory.mkdir()
    (directory / "good").write_bytes(CONTENT)
    assert fetch_files(make_sources(server, "/good"), directory.as_uri())[0].read_bytes() == CONTENT
    assert server.requested_paths == []


@pytest.mark.parametrize("path", ["/gone", "/page"])
def test_fetch_error_masks_mirror_credentials(server, path):
    with pytest.raises(InputError, match=rf"http://\*\*\*@127.0.0.1:\d+{path}") as raised:
        fetch_files(make_sources(server, path), server.url.replace("//", "//ada:secret@"))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("header", "expected_delay"),
    [
        ("7", 7),
        ("86400", 60),
        ("Fri, 01 Jan 2100 00:00:00 GMT", 60),
        ("Sat, 01 Jan 2000 00:00:00 GMT", 2),
        ("soon", 2),
    ],
)
def test_retry_waits_for_retry_after_up_to_a_limit(
    server, monkeypatch, status, header, expected_delay
):
    server.retry_status, server.retry_after, delays = status, header, []
    monkeypatch.setattr(download, "RETRY_DELAYS_SECONDS", (2,))
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=delays.append))
    assert fetch_files(make_sources(server, "/limited"))[0].read_bytes() == CONTENT
    assert delays == [expected_delay]
