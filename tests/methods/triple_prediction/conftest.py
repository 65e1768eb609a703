import numpy as np
import pytest

from graphmill import TriplePredictor


@pytest.fixture(scope="session")
def citizens():
    """Return (observed, hidden) triples. 80% are citizens where they were born; 10% are hidden."""
    rng = np.random.default_rng(0)
    triples = [(f"city{city}", "cityOf", f"land{city % 12}") for city in range(60)]
    for person, city in enumerate(rng.integers(60, size=2500)):
        land = city % 12 if rng.random() < 0.8 else (city + rng.integers(1, 12)) % 12
        triples += [
            (f"p{person}", "bornIn", f"city{city}"),
            (f"p{person}", "citizenOf", f"land{land}"),
        ]
        triples.append((f"p{person}", "plays", f"game{rng.integers(8)}"))
    is_hidden = (rng.random(len(triples)) < 0.1) & (np.arange(len(triples)) >= 60)
    rows = np.array(triples, object)
    return rows[~is_hidden].tolist(), rows[is_hidden].tolist()


@pytest.fixture(scope="session")
def citizen_model(citizens):
    return TriplePredictor(embedding=None).fit(citizens[0])
