"""The URLs of a conda channel, according to the user's conda configuration."""

import os
from collections.abc import Iterator
from pathlib import Path
from string import Template

import yaml
from pydantic import BaseModel, ValidationError

from graphmill.core.errors import InputError

_FILE_NAMES = (".condarc", "condarc", "condarc.d")
_DIRECTORIES = (
    "/etc/conda",
    "/var/lib/conda",
    "$CONDA_ROOT",
    "$XDG_CONFIG_HOME/conda",
    "~/.config/conda",
    "~/.conda",
)
SEARCH_PATH = (
    *(f"{directory}/{name}" for directory in _DIRECTORIES for name in _FILE_NAMES),
    "~/.condarc",
    *(f"$CONDA_PREFIX/{name}" for name in _FILE_NAMES),
    "$CONDARC",
)


class MirrorSettings(BaseModel):
    """The keys of a `.condarc` that redirect a channel. All others are ignored."""

    channel_alias: str | None = None
    custom_channels: dict[str, str] | None = None
    mirrored_channels: dict[str, list[str]] | None = None


def resolve_channel(channel: str) -> list[str]:
    """Return the URLs to try for `channel`, in order, or `[channel]` if no setting applies."""
    if "://" in channel:
        return [channel]
    alias, base_url, mirrors = None, None, None
    for settings in map(load_mirror_settings, find_config_files()):
        alias = settings.channel_alias or alias
        base_url = (settings.custom_channels or {}).get(channel, base_url)
        mirrors = (settings.mirrored_channels or {}).get(channel, mirrors)
    base_url = base_url or os.environ.get("CONDA_CHANNEL_ALIAS") or alias
    urls = mirrors or [f"{base_url.rstrip('/')}/{channel}" if base_url else channel]
    return [os.path.expandvars(url) for url in urls]


def find_config_files() -> Iterator[Path]:
    """Yield the files on conda's search path, from the lowest precedence to the highest."""
    variables = dict(os.environ)
    if executable := variables.get("CONDA_EXE"):  # conda's shell hook exports this, not its root
        variables.setdefault("CONDA_ROOT", str(Path(executable).parent.parent))
    for template in SEARCH_PATH:
        # A path with an unset variable stays unexpanded, and does not exist.
        path = Path(Template(template).safe_substitute(variables) or template).expanduser()
        if path.is_dir():
            yield from sorted(file for file in path.iterdir() if file.suffix in (".yml", ".yaml"))
        elif path.is_file():
            yield path


def load_mirror_settings(path: Path) -> MirrorSettings:
    """Parse one file. Errors do not quote its content, which may hold credentials."""
    try:
        return MirrorSettings.model_validate(yaml.safe_load(path.read_bytes()) or {})
    except yaml.YAMLError:
        raise InputError(f"{path} is not valid YAML") from None
    except ValidationError as error:
        first_error = error.errors()[0]
        key = ".".join(map(str, first_error["loc"])) or "the top level"
        raise InputError(f"{path}: {key} has the wrong type") from None
