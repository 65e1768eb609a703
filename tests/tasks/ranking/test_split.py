import numpy as np
import pytest
from helpers import load_bundled

from graphmill import InputError, Triples
from graphmill.data.triples import TEST
from graphmill.tasks.ranking.split import split_triples, write_split


@pytest.mark.parametrize("entity_count", [20, 205])
def test_split_keeps_every_entity_and_relation_in_training(entity_count):
    for seed in range(5):
        triples = Triples.from_data(
            np.random.default_rng(seed).integers([entity_count, 9, entity_count], size=(200, 3))
        )
        triples.part = split_triples(triples, 0.1, seed)
        assert len(triples.test) == len(triples.valid) == 20
        assert set(triples.train[:, ::2].ravel()) == set(triples.ids[:, ::2].ravel())
        assert set(triples.train[:, 1]) == set(triples.ids[:, 1])
    assert not (split_triples(Triples.from_data([[0, 0, 1], [2, 0, 3]]), 0.4, 1) == TEST).any()


def test_write_split_raises_on_held_out_with_predefined_split(tmp_path):
    load_bundled("nations").save(tmp_path / "data")
    with pytest.raises(InputError, match=r"held_out=0\.3"):
        write_split(tmp_path / "data", tmp_path / "split", tmp_path, 1, held_out=0.3)
