"""Checkpoints, from which an interrupted fit resumes to the result of an uninterrupted one."""

import hashlib
import os
import time
from collections.abc import Mapping
from pathlib import Path

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.core.parameters import Parameters, drop_generator
from graphmill.core.sources import hash_packages
from graphmill.data import storage
from graphmill.data.triples import Triples

SECONDS_BETWEEN_SAVES = 20.0


def validate_checkpoint_path(checkpoint: object) -> None:
    if not isinstance(checkpoint, str | os.PathLike | None):
        raise InputError(
            "`fit` takes no labels: its second argument, `checkpoint`, must be a path, "
            f"not {type(checkpoint).__name__}."
        )


class Checkpoint:
    """The checkpoint file of one fit; `path=None` disables it.

    A file written with other data, settings or source code is ignored, and later overwritten.
    """

    def __init__(self, path: PathLike | None, settings: Parameters, triples: Triples) -> None:
        self._path, self._saved_at = path, time.monotonic()
        sizes = len(triples.entities), len(triples.relations)
        parameters = drop_generator(vars(settings)) | {"n_jobs": None}
        digest = hashlib.sha256(repr((parameters, sizes)).encode())
        if path is not None:
            digest.update(triples.ids.tobytes() + triples.part.tobytes())
            digest.update(hash_packages("methods/knowledge_graph").encode())
        self._fingerprint = digest.hexdigest()

    def load(self) -> dict | None:
        """Return the saved state, or None if there is no file with a matching fingerprint."""
        if self._path is None or not Path(self._path).exists():
            return None
        try:
            stored = storage.load(self._path, "checkpoint")
        except InputError as error:
            raise InputError(f"{error} Delete it to start the fit again.") from None
        return stored if stored["fingerprint"] == self._fingerprint else None

    def save_if_due(self, state: Mapping[str, object]) -> None:
        """Save `state` if `SECONDS_BETWEEN_SAVES` have passed since the last save."""
        if self._path is not None and time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            storage.save(self._path, "checkpoint", {**state, "fingerprint": self._fingerprint})
            self._saved_at = time.monotonic()

    def remove(self) -> None:
        if self._path is not None:
            Path(self._path).unlink(missing_ok=True)
