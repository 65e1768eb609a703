import io
import json
import os
import socket
import tarfile
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from graphmill import InputError
from graphmill.methods.block_model import installer

PACKAGE = {"name": "probe", "version": "1", "build": "0", "build_number": 0, "subdir": "noarch"}


@pytest.fixture
def closed_url():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, closed_url):
    """An empty home directory. Requests to other hosts end at a closed proxy port."""
    for name in list(os.environ):
        if name.upper().startswith(("CONDA", "XDG_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GRAPHMILL_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HTTPS_PROXY", closed_url)
    return tmp_path


@pytest.fixture
def server_url(home):
    """Serve the channel `tiny`, whose only package holds the file `probe.txt`."""
    subdir = home / "channels" / "tiny" / "noarch"
    subdir.mkdir(parents=True)
    paths = {"paths_version": 1, "paths": [{"_path": "probe.txt", "path_type": "hardlink"}]}
    members = {"info/index.json": PACKAGE, "info/paths.json": paths, "probe.txt": "installed"}
    with tarfile.open(subdir / "probe-1-0.tar.bz2", "w:bz2") as archive:
        for name, value in members.items():
            member, content = tarfile.TarInfo(name), json.dumps(value).encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    (subdir / "repodata.json").write_text(json.dumps({"packages": {"probe-1-0.tar.bz2": PACKAGE}}))
    handler = partial(SimpleHTTPRequestHandler, directory=home / "channels")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def write_condarc(path, **settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(settings))


def install_probe(home, channel="tiny"):
    installer.install([channel], ["probe"], home / "prefix")
    return json.loads((home / "prefix" / "probe.txt").read_text())


def get_error_message(home):
    with pytest.raises(InputError) as raised:
        install_probe(home)
    message = str(raised.value)
    assert "\n" not in message and "secret" not in message and len(message) < 300
    assert "`graph_tool_python`" in message and "mirror" in message
    return message


def test_install_uses_rattler_mirrors(home, server_url, closed_url):
    config = home / ".config" / "rattler" / "config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f'[mirrors]\n"{closed_url}/tiny" = ["{server_url}/tiny"]\n')
    assert install_probe(home, f"{closed_url}/tiny") == "installed"


@pytest.mark.parametrize(
    "file", [".condarc", ".conda/condarc", ".config/conda/condarc.d/a.yml", "base/.condarc", "rc"]
)
def test_install_uses_channel_alias_from_search_path(home, server_url, file, monkeypatch):
    monkeypatch.setenv("CONDA_EXE", str(home / "base" / "bin" / "conda"))
    monkeypatch.setenv("CONDARC", str(home / "rc"))
    write_condarc(home / file, channel_alias=server_url, auto_activate=False)
    assert install_probe(home) == "installed"


def test_alias_variable_overrides_condarc(home, server_url, closed_url, monkeypatch):
    write_condarc(home / ".condarc", channel_alias=closed_url)
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", (home / "channels").as_uri())
    assert install_probe(home) == "installed"


def test_custom_channels_merge_by_precedence(home, server_url, closed_url, monkeypatch):
    monkeypatch.setenv("CONDARC", str(home / "rc"))
    monkeypatch.setenv("MIRROR_URL", server_url)
    write_condarc(home / ".conda" / ".condarc", custom_channels={"tiny": closed_url})
    write_condarc(home / ".condarc", custom_channels={"tiny": "${MIRROR_URL}/"})
    write_condarc(home / "rc", custom_channels={"other": closed_url}, channel_alias=closed_url)
    assert install_probe(home) == "installed"


@pytest.mark.slow
def test_mirrored_channels_are_tried_in_order(home, server_url, closed_url):
    mirrors = [f"{closed_url}/tiny", f"{server_url}/absent", f"{server_url}/tiny"]
    write_condarc(home / ".condarc", mirrored_channels={"tiny": mirrors})
    assert install_probe(home) == "installed"


@pytest.mark.slow
def test_errors_name_the_cause_without_credentials(home, server_url, closed_url):
    for url, cause in ((closed_url, "Connection refused"), (server_url, "404")):
        alias = url.replace("//", "//secret-user:secret@") + "/t/secret/secret-path"
        write_condarc(home / ".condarc", channel_alias=alias)
        message = get_error_message(home)
        assert cause in message and url.removeprefix("http://") in message


def test_unresponsive_channel_times_out(home, monkeypatch):
    monkeypatch.setattr(installer, "RESPONSE_TIMEOUT_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        monkeypatch.setenv("CONDA_CHANNEL_ALIAS", f"http://127.0.0.1:{listener.getsockname()[1]}")
        start = time.monotonic()
        assert "sent no response within 0.5 s" in get_error_message(home)
    assert time.monotonic() - start < 10


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        (".condarc", "channel_alias: [secret", ".condarc is not valid YAML"),
        (".condarc", "custom_channels: [secret]", "custom_channels has the wrong type"),
        (".config/rattler/config.toml", "mirrors = [secret", "rattler's config.toml is invalid"),
    ],
)
def test_invalid_config_is_named(home, file, content, cause):
    (home / file).parent.mkdir(parents=True, exist_ok=True)
    (home / file).write_text(content)
    assert cause in get_error_message(home)
