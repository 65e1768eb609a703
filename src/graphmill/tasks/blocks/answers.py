"""Each node's blocks, from the best fit."""

from typing import NamedTuple

from graphmill.methods.block_model.fit import BlockFit
from graphmill.tasks.answers import Answers
from graphmill.tasks.claims import Claim
from graphmill.tasks.results import DatasetResults, RunResult

TEST_NAME = "compression test: p ≤ exp(−nats saved)"


class FittedRun(NamedTuple):
    run: RunResult
    fit: BlockFit


def load_best_fit_per_variant(results: DatasetResults) -> list[FittedRun]:
    """Return each variant's run of minimum description length, or its first in a tie."""
    best: dict[str, FittedRun] = {}
    for run in results.runs:
        if run.task == "blocks":
            fit = BlockFit.load(run.directory / "fit.npz")
            if run.variant not in best or fit.length < best[run.variant].fit.length:
                best[run.variant] = FittedRun(run, fit)
    return list(best.values())


def select_best_models(variants: list[FittedRun]) -> list[FittedRun]:
    """Return the best fit per `data_description`, and every fit without a description length.

    The first result supplies the answers: it is the study's first with a weight model, if any.
    """
    comparable: dict[str, list[FittedRun]] = {}
    for fitted in variants:
        if not fitted.fit.skip_reason:
            data_key = fitted.fit.data_description or f"the variant {fitted.run.variant}"
            comparable.setdefault(data_key, []).append(fitted)
    best = [min(fits, key=lambda fitted: fitted.fit.length) for fits in comparable.values()]
    return sorted(best, key=lambda fitted: not fitted.fit.weight_model)


def format_block_column(level: int) -> str:
    return f"block_level{level}" if level else "block"


def get_reported_levels(fit: BlockFit) -> range:
    """Return the level indices of `fit`, without a single-block root unless it is the only one."""
    has_root = len(fit.blocks) > 1 and fit.blocks[-1].max() == 0
    return range(len(fit.blocks) - 1 if has_root else len(fit.blocks))


def add_answers(results: DatasetResults, answers: Answers) -> None:
    best = select_best_models(load_best_fit_per_variant(results))
    if not best:
        return
    run, fit = best[0]
    for level in get_reported_levels(fit):
        answers.nodes[format_block_column(level)] = fit.blocks[level]
    nodes = run.read_table("nodes")
    if "confidence" in nodes:
        answers.nodes["block_confidence"] = nodes.confidence.to_numpy()
    if fit.data_description:
        answers.add_claim(get_blocks_claim(fit), "block")


def get_blocks_claim(fit: BlockFit) -> Claim:
    return Claim(
        "blocks", "all nodes are in one block, or one for each side", TEST_NAME, fit.p_value
    )
