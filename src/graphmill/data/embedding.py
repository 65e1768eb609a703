"""Node embeddings, indexed by node name."""

import re
from dataclasses import dataclass

import numpy as np

from graphmill.core.atomic import PathLike, write_atomically
from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.data.names import Names

STORED_TYPE = "node embedding"


@dataclass(eq=False)
class Embedding:
    names: Names
    vectors: np.ndarray

    def compute_cosines(self, pairs: np.ndarray) -> np.ndarray:
        """Return the cosine similarity of each row of (n, 2) `pairs`; NaN if a vector is zero."""
        first, second = (self.vectors[endpoint].astype(float) for endpoint in pairs.T)
        norms = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
        return np.sum(first * second, axis=1) / np.where(norms > 0, norms, np.nan)

    def nearest(self, node: str, count: int = 10) -> list[tuple[str, float]]:
        """Return (name, cosine similarity) for the `count` nodes most similar to `node`."""
        query_id = self.names.get_ids([node])[0]
        norms = np.sqrt(np.einsum("ij,ij->i", self.vectors, self.vectors, dtype=np.float64))
        if norms[query_id] == 0:
            raise InputError(f"The node {node!r} has no vector, so it has no nearest neighbours.")
        candidates = np.setdiff1d(np.flatnonzero(norms), [query_id])
        products = np.einsum("ij,j->i", self.vectors, self.vectors[query_id], dtype=np.float64)
        cosines = products[candidates] / (norms[candidates] * norms[query_id])
        top_indices = np.argsort(-cosines, kind="stable")[:count]
        return list(
            zip(self.names[candidates[top_indices]], cosines[top_indices].tolist(), strict=True)
        )

    def save(self, path: PathLike) -> None:
        storage.save(path, STORED_TYPE, {"names": self.names.texts, "vectors": self.vectors})

    @classmethod
    def load(cls, path: PathLike) -> Embedding:
        stored = storage.load(path, STORED_TYPE)
        return cls(Names(stored["names"]), stored["vectors"])

    def save_word2vec(self, path: PathLike) -> None:
        """Write word2vec's text format. Whitespace in a name, which it forbids, becomes `_`."""
        vector_format = " %.7g" * self.vectors.shape[1] + "\n"
        used_words = set(self.names.texts)
        with (
            write_atomically(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8") as file,
        ):
            file.write("{} {}\n".format(*self.vectors.shape))
            for name, vector in zip(self.names.texts, self.vectors, strict=True):
                word = re.sub(r"\s", "_", name) or "_"
                while word != name and word in used_words:
                    word += "_"
                used_words.add(word)
                file.write(word + vector_format % tuple(vector.tolist()))
