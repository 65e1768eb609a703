import copy

import numpy as np
import pytest
from helpers import compute_numerical_gradient, load_bundled
from numpy.testing import assert_allclose, assert_array_equal
from oracles import generate_random_bits, scale_to_bound
from scipy.special import logsumexp
from sklearn.base import clone

from graphmill import InputError, TransE, load_model
from graphmill.core.threads import WorkerPool
from graphmill.data import storage
from graphmill.data.triples import AnswerIndex
from graphmill.evaluation.ranking import compute_rank_metrics
from graphmill.kernels.merging import merge_copies
from graphmill.kernels.simd import allocate_padded
from graphmill.methods.knowledge_graph import checkpoint, softmax, transe_training
from graphmill.methods.knowledge_graph.margin import EITHER, MarginSettings, run_margin_sgd
from graphmill.methods.knowledge_graph.schedule import PartitionSchedule, choose_shard_count

ENTITY_COUNT, RELATION_COUNT, DIM, KEY = 12, 3, 11, np.uint64(5)


def make_random_triples(triple_count, entity_count=ENTITY_COUNT, relation_count=RELATION_COUNT):
    return np.random.default_rng(0).integers(
        [entity_count, relation_count, entity_count], size=(triple_count, 3), dtype="i4"
    )


def make_embedding_table():
    """Return one padded table of unit-norm vectors: entities, then relations."""
    table = allocate_padded(ENTITY_COUNT + RELATION_COUNT, DIM)
    values = np.random.default_rng(1).normal(size=(len(table), DIM))
    table[:, :DIM] = values / np.linalg.norm(values, axis=1, keepdims=True)
    return table


def compute_distance(table, head, relation, tail, norm=2):
    return np.linalg.norm(table[head] + table[ENTITY_COUNT + relation] - table[tail], norm)


@pytest.mark.parametrize("norm", [1, 2])
def test_margin_sgd_matches_finite_differences(norm):
    triple_ids, table = make_random_triples(25), make_embedding_table()
    expected, expected_loss = table[:, :DIM].astype(float), 0.0
    for i, (head, relation, tail) in enumerate(triple_ids):
        bits = generate_random_bits(KEY, i)
        negative = scale_to_bound(bits, ENTITY_COUNT)
        false = (negative, relation, tail) if bits & 1 else (head, relation, negative)

        def compute_loss(point, true=(head, relation, tail), false=false):
            return max(
                0,
                0.3 + compute_distance(point, *true, norm) - compute_distance(point, *false, norm),
            )

        expected_loss += compute_loss(expected)
        expected -= (
            0.05
            * compute_numerical_gradient(compute_loss, expected)
            * np.where(np.arange(15) < ENTITY_COUNT, 1, 0.5)[:, None]
        )
        expected[:ENTITY_COUNT] /= np.linalg.norm(expected[:ENTITY_COUNT], axis=1, keepdims=True)

    step_sizes = allocate_padded(1, DIM)
    step_sizes[0, :DIM] = 0.05
    examples = np.column_stack([triple_ids, triple_ids[:, 0]])
    actual_loss = run_margin_sgd(
        table[:ENTITY_COUNT],
        table[ENTITY_COUNT:],
        examples,
        np.arange(ENTITY_COUNT),
        KEY,
        EITHER,
        MarginSettings(step_sizes, DIM, norm, 0.3, 0.5),
    )
    assert actual_loss == pytest.approx(expected_loss, rel=1e-4)
    assert_allclose(table[:, :DIM], expected, atol=1e-5)
    assert not table[:, DIM:].any()


def test_softmax_step_follows_finite_differences_and_skips_known_answers():
    triple_ids, table, negative_ids = (
        make_random_triples(20),
        make_embedding_table(),
        np.array([7, 0, 3, 11, 5]),
    )
    known = set(map(tuple, triple_ids.tolist()))

    def compute_loss(point):
        total = 0.0
        for head, relation, tail in triple_ids:
            false = [
                -compute_distance(point, head, relation, e)
                for e in negative_ids
                if (head, relation, e) not in known
            ]
            true = -compute_distance(point, head, relation, tail) - 1.5
            total += logsumexp([true, *false]) - true
        return total

    before, index = table[:, :DIM].astype(float), AnswerIndex(triple_ids)
    examples = np.column_stack([triple_ids, np.arange(20, dtype="i4")])
    batch = softmax.allocate_batch(32, len(negative_ids), DIM, ENTITY_COUNT)
    entities, relations = table[:ENTITY_COUNT], table[ENTITY_COUNT:]
    answers = softmax.KnownAnswers(index.find_spans(triple_ids), index.answers)
    actual_loss = softmax.differentiate_batch(
        entities, relations, examples, negative_ids, batch, answers, 1.5
    )
    assert actual_loss == pytest.approx(compute_loss(before), rel=1e-5)
    # A large accumulator reduces Adagrad to SGD, here with the learning rate 1 / 10,000.
    tables = [
        softmax.AdagradTable(part, np.full(len(part), 1e8, "f4")) for part in (entities, relations)
    ]
    softmax.apply_adagrad_steps(*tables, examples, negative_ids, batch, 1.0, 1.0, 0.0)
    assert_allclose(
        (before - table[:, :DIM]) * 1e4, compute_numerical_gradient(compute_loss, before), atol=5e-3
    )


def make_initial_embeddings(seed, dim, entity_count, relation_count):
    rng = np.random.default_rng([seed, 0])
    values = rng.random((entity_count + relation_count, dim), np.float32).astype(float) - 0.5
    return values / np.linalg.norm(values, axis=1, keepdims=True)


def record_calls(monkeypatch, module, name):
    """Patch `module.name`, and return the list that collects a copy of each call's arguments."""
    calls, function = [], getattr(module, name)

    def record_call(*arguments):
        calls.append(copy.deepcopy(arguments))
        return function(*arguments)

    monkeypatch.setattr(module, name, record_call)
    return calls


def test_default_fit_matches_published_algorithm(monkeypatch):
    triple_ids, calls = (
        make_random_triples(40),
        record_calls(monkeypatch, transe_training, "run_margin_sgd"),
    )
    model = TransE(epochs=3).fit(triple_ids)
    table = make_initial_embeddings(0, 50, ENTITY_COUNT, RELATION_COUNT)
    for _, _, examples, candidates, key, _, _ in calls:
        assert sorted(examples[:, :3].tolist()) == sorted(triple_ids.tolist())
        for i, (head, relation, tail, _) in enumerate(examples):
            bits = generate_random_bits(key, i)
            negative = candidates[scale_to_bound(bits, ENTITY_COUNT)]
            false = (negative, relation, tail) if bits & 1 else (head, relation, negative)
            if 1 + compute_distance(table, head, relation, tail, 1) <= compute_distance(
                table, *false, 1
            ):
                continue
            step = np.zeros_like(table)
            for (h, r, t), sign in (((head, relation, tail), 1), (false, -1)):
                gradient = sign * np.sign(table[h] + table[ENTITY_COUNT + r] - table[t])
                np.add.at(step, [h, ENTITY_COUNT + r, t], [gradient, gradient, -gradient])
            table -= 0.01 * step
            table[:ENTITY_COUNT] /= np.linalg.norm(table[:ENTITY_COUNT], axis=1, keepdims=True)
    assert len(calls) == 3
    assert_allclose(model.entity_embedding_, table[:ENTITY_COUNT], atol=1e-5)
    assert_allclose(model.relation_embedding_, table[ENTITY_COUNT:], atol=1e-5)


@pytest.mark.parametrize("reg", [0.0, 0.3])
def test_softmax_fit_matches_adagrad_with_weight_decay(reg, monkeypatch):
    triple_ids, calls = (
        make_random_triples(30),
        record_calls(monkeypatch, softmax, "differentiate_batch"),
    )
    model = TransE(loss="softmax", epochs=5, reg=reg).fit(triple_ids)
    table = make_initial_embeddings(0, 256, ENTITY_COUNT, 2 * RELATION_COUNT)
    squared_gradients = np.zeros(len(table))

    def apply_adagrad(row, gradient, rate, decay):
        squared_gradients[row] += np.mean(gradient**2)
        table[row] -= (
            rate * (gradient + decay * table[row]) / np.sqrt(squared_gradients[row] + 1e-10)
        )

    rates = 0.5 * np.array([0.5, 0.875, 0.625, 0.375, 0.125])
    for rate, (_, _, examples, negative_ids, *_) in zip(rates, calls, strict=True):
        known, before = set(map(tuple, examples[:, :3].tolist())), table.copy()
        negative_gradients = np.zeros_like(table)
        for head, relation, tail, _ in examples:
            query = before[head] + before[ENTITY_COUNT + relation]
            others = [tail] + [e for e in negative_ids if (head, relation, e) not in known]
            residuals = query - before[others]
            distances = np.linalg.norm(residuals, axis=1)
            scores = -distances - 3.0 * (np.arange(len(others)) == 0)
            probabilities = np.exp(scores - logsumexp(scores))
            sample_gradients = (probabilities / distances)[1:, None] * residuals[1:]
            negative_gradients[others[1:]] += sample_gradients
            tail_gradient = (1 - probabilities[0]) / distances[0] * (table[tail] - query)
            query_gradient = -sample_gradients.sum(axis=0) - tail_gradient
            apply_adagrad(head, query_gradient, rate, reg)
            apply_adagrad(ENTITY_COUNT + relation, query_gradient, 0.3 * rate, reg)
            apply_adagrad(tail, tail_gradient, rate, reg)
        for entity in negative_ids:
            apply_adagrad(entity, negative_gradients[entity], rate, 0)
    embeddings = [model.entity_embedding_, model.relation_embedding_, model.reverse_embedding_]
    assert_allclose(np.concatenate(embeddings), table, atol=2e-3)


@pytest.mark.parametrize(
    "settings",
    [{"reg": 10}, {"negatives": 8}, {"batch_size": 8}, {"loss": "softmax", "corrupt": "both"}],
)
def test_fit_raises_on_parameter_of_other_loss(settings):
    with pytest.raises(InputError, match=f"{list(settings)[-1]}=.*loss="):
        TransE(**settings).fit(make_random_triples(5))


def test_load_model_ignores_parameter_of_other_loss(tmp_path):
    model = TransE(epochs=2).fit(make_random_triples(50))
    model.save(tmp_path / "model")
    stored = storage.load(tmp_path / "model", "model")
    stored["parameters"]["reg"] = 10.0
    storage.save(tmp_path / "model", "model", stored)
    assert load_model(tmp_path / "model").predict_tails(0, 0) == model.predict_tails(0, 0)


@pytest.mark.parametrize("shard_count", [1, 2, 4, 8])
def test_schedule_covers_each_example_once_with_disjoint_buckets(shard_count):
    examples = np.column_stack([make_random_triples(3000, 101), np.arange(3000, dtype="i4")])
    seen = []
    with WorkerPool(2) as workers:
        rounds = PartitionSchedule(examples, 101, shard_count).plan_epoch(
            np.random.default_rng(0), workers
        )
    for buckets in rounds:
        assert sorted(np.concatenate([b.entities for b in buckets])) == list(range(101))
        for bucket in buckets:
            assert np.isin(bucket.examples[:, [0, 2]], bucket.entities).all()
            seen += bucket.examples.tolist()
    assert sorted(seen) == sorted(examples.tolist())


def test_merge_copies_sums_orthogonal_and_averages_equal_updates():
    merged, copies = allocate_padded(3, 2), allocate_padded(2, 3, 2)
    copies[:, :, :2] = [[[1, 0], [2, 2], [2, 2]], [[0, 3], [2, 2], [2, 2]]]
    merge_copies(merged, copies, np.array([0, 0, 1], "f4"), 0, 3)
    assert merged[:, :2].tolist() == [[1, 3], [2, 2], [4, 4]]
    assert (copies == merged).all()


@pytest.mark.parametrize(("loss", "min_mrr"), [("margin", 0.4), ("softmax", 0.6)])
def test_fit_reaches_min_mrr_on_umls(loss, min_mrr):
    model = clone(TransE(loss=loss, random_state=1)).fit(load_bundled("umls"))
    assert compute_rank_metrics(model.rank_triples().filtered)["mrr"] > min_mrr
    assert model.relation_embedding_.shape == (46, model.entity_embedding_.shape[1])


@pytest.mark.parametrize("loss", ["margin", "softmax"])
def test_saved_model_is_independent_of_thread_count(loss, tmp_path):
    triple_ids = make_random_triples(120_000, 4200, 5)
    assert choose_shard_count(len(triple_ids), 4200, 5) == 4
    overrides = {"negatives": 32} if loss == "softmax" else {}
    for n_jobs in (1, 3):
        TransE(loss=loss, dim=8, epochs=2, n_jobs=n_jobs, **overrides).fit(triple_ids).save(
            tmp_path / f"{n_jobs}"
        )
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


@pytest.mark.parametrize("loss", ["margin", "softmax"])
def test_resumed_fit_equals_uninterrupted_fit(loss, tmp_path, monkeypatch):
    data, path, epochs_run = load_bundled("nations"), tmp_path / "checkpoint", []
    model = TransE(loss=loss, dim=10, epochs=12, validate_every=3)
    uninterrupted, run_epoch = clone(model).fit(data), transe_training.ShardedTrainer.run_epoch

    def run_or_interrupt(trainer, epoch, workers):
        epochs_run.append(epoch)
        if epochs_run.count(8) == 1 and epoch == 8:
            raise KeyboardInterrupt
        return run_epoch(trainer, epoch, workers)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(transe_training.ShardedTrainer, "run_epoch", run_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(data, checkpoint=path)
    checkpoint_bytes = path.read_bytes()
    path.write_bytes(checkpoint_bytes[:-40])
    with pytest.raises(InputError, match="Delete it"):
        model.fit(data, checkpoint=path)
    path.write_bytes(checkpoint_bytes)
    model.fit(data, checkpoint=path)
    assert epochs_run == [*range(1, 9), *range(8, 13)]
    assert_array_equal(model.entity_embedding_, uninterrupted.entity_embedding_)
    assert model.history_ == uninterrupted.history_
    assert not path.exists()


def test_fit_raises_on_oversized_id():
    with pytest.raises(InputError, match="2,000,000,000"):
        TransE().fit([[0, 0, 2_000_000_000]])


def test_early_stopping_keeps_best_epoch():
    data = load_bundled("nations")
    model = TransE(epochs=1000, validate_every=2, patience=3).fit(data.drop_test())
    validated = [record["mean_rank"] for record in model.history_ if "mean_rank" in record]
    assert np.argmin(validated) == len(validated) - 4
    assert model.rank_triples(data.valid).filtered.mean() == pytest.approx(min(validated))


@pytest.mark.parametrize("loss", ["margin", "softmax"])
def test_fit_raises_on_divergence(loss):
    with pytest.raises(InputError, match=r"diverged.*learning_rate"):
        TransE(loss=loss, learning_rate=1e9, epochs=10).fit(make_random_triples(50))


@pytest.mark.parametrize("loss", ["margin", "softmax"])
@pytest.mark.parametrize(
    "triple_ids", [[[0, 0, 0]], [[h, 0, t] for h in range(12) for t in range(12)]]
)
def test_negative_sampling_terminates_when_all_triples_are_true(loss, triple_ids):
    assert np.isfinite(TransE(loss=loss, epochs=3).fit(triple_ids).entity_embedding_).all()


@pytest.mark.parametrize("triple_ids", [[[0, -1, 1]], [[0, 1]], [[0.5, 0, 1]], np.empty((0, 3))])
def test_fit_raises_on_invalid_triples(triple_ids):
    with pytest.raises(InputError):
        TransE().fit(triple_ids)
