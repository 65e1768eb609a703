"""Installing conda packages with rattler, through the user's mirrors."""

import asyncio
import platform
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path

lazy import rattler
lazy from rattler.exceptions import ConfigError
lazy from rattler.package_streaming import download_bytes

from graphmill.core.cache import get_cache_directory
from graphmill.core.errors import InputError
from graphmill.methods.block_model.condarc import resolve_channel

RESPONSE_TIMEOUT_SECONDS = 10
MAX_CAUSE_LENGTH = 160

# Where the system's name for a processor is not that of conda's generic architecture.
ARCHITECTURES = {"arm64": "aarch64", "amd64": "x86_64"}


def install(channels: list[str], packages: list[str], prefix: Path) -> None:
    """Install graph-tool's `packages` into `prefix`, or raise `InputError` with a single line."""
    try:
        # A notebook's own thread already runs an event loop.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, _install_from_mirrors(channels, packages, prefix)).result()
    except Exception as error:
        # Not chained: a traceback would show the URLs' credentials.
        raise InputError(
            f"Could not install graph-tool: {_format_cause(error)}. For block models, set "
            "`graph_tool_python` or configure a conda mirror."
        ) from None


async def _install_from_mirrors(channels: list[str], packages: list[str], prefix: Path) -> None:
    """Try each mirror in order, and raise the error of the last one."""
    try:
        config = rattler.Config.load_from_default_locations("graphmill")
    except ConfigError:
        # Its message quotes the file, which may hold credentials.
        raise InputError("rattler's config.toml is invalid") from None
    *preferred, last = product(*map(resolve_channel, channels))
    for urls in preferred:
        with suppress(Exception):
            return await _solve_and_install(urls, packages, prefix, config)
    return await _solve_and_install(last, packages, prefix, config)


async def _solve_and_install(
    channels: tuple[str, ...], packages: list[str], prefix: Path, config: rattler.Config
) -> None:
    client, cache = rattler.Client.from_config(config), get_cache_directory("conda")
    for channel in channels:
        await _check_response(client, rattler.Channel(channel).base_url)
    architecture = rattler.Override.string(get_generic_architecture())
    virtual_packages = rattler.VirtualPackage.detect(
        rattler.VirtualPackageOverrides(archspec=architecture)
    )
    gateway = rattler.Gateway.from_config(config, cache / "index", client)
    records = await rattler.solve(channels, packages, gateway, virtual_packages=virtual_packages)
    await rattler.install(
        records, prefix, cache / "pkgs", show_progress=False, client=client, config=config
    )


async def _check_response(client: rattler.Client, base_url: str) -> None:
    """Request a small file, since the client's own timeout would also abort large downloads."""
    try:
        async with asyncio.timeout(RESPONSE_TIMEOUT_SECONDS):
            with suppress(Exception):  # the file is optional, and the solve reports other errors
                await download_bytes(client, f"{base_url}notices.json")
    except TimeoutError:
        raise InputError(
            f"{base_url} sent no response within {RESPONSE_TIMEOUT_SECONDS} s"
        ) from None


def get_generic_architecture() -> str:
    """Return the processor's family. A cluster's compute nodes differ from its login node."""
    machine = platform.machine().lower()
    return ARCHITECTURES.get(machine, machine)


def _format_cause(error: Exception) -> str:
    """Return the root cause on one line, with its host. A URL's other parts may be credentials."""
    url_pattern = re.compile(r"(?!file:)\b[a-z][a-z0-9]*://(?:\S*@)?([^\s/?#)']*)[^\s)]*")
    root_cause = url_pattern.sub(r"\1", str(error).rpartition("Caused by: ")[2])
    cause = " ".join(root_cause.split()).rstrip(".") or type(error).__name__
    if (url := url_pattern.search(str(error))) and url[1] not in cause:
        cause = f"{url[1]}: {cause}"
    return cause if len(cause) <= MAX_CAUSE_LENGTH else f"{cause[:MAX_CAUSE_LENGTH]}…"
