"""One restart of a block model fit: initialization, MCMC refinement and posterior samples."""

import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graphmill.analysis.communities.leiden import Leiden
from graphmill.core.progress import create_progress_bar
from graphmill.data.graph import Graph
from graphmill.evaluation.agreement import compute_agreement
from graphmill.evaluation.paired import SIGNIFICANCE_LEVEL
from graphmill.methods.block_model.covariates import Covariates, UnsuitableModelError
from graphmill.methods.block_model.engine import GraphToolEngine
from graphmill.methods.block_model.fit import BlockFit
from graphmill.methods.block_model.levels import (
    ScoredHierarchy,
    select_shortest,
    to_levels,
    to_memberships,
)
from graphmill.methods.block_model.parallel_edges import prepare_model_input
from graphmill.methods.block_model.parameters import BlockModelParameters
from graphmill.methods.block_model.proposals import Proposer
from graphmill.methods.block_model.search import HierarchySearch
from graphmill.methods.block_model.sides import find_sides
from graphmill.methods.block_model.stability import compute_subsample_agreements

log = logging.getLogger("graphmill")

# Up to this many nodes plus edges, graph-tool's agglomerative fit takes a few seconds.
MAX_SIZE_FOR_GRAPH_TOOL_START = 5000
SWEEPS_PER_ROUND, FALLBACK_SWEEP_COUNT = 10, 2
# Merge-split moves gain much on a small graph, and little beyond the search on a large one.
MAX_ROUNDS, MAX_EDGES_FOR_ALL_ROUNDS = 100, 2500
# Exact moves regroup the hubs of a bipartite graph, up to this many nodes plus edges.
MAX_SIZE_FOR_HUB_MOVES = 150_000
# graph-tool's moves are about this many times slower with edge covariates.
WEIGHT_COST_FACTOR = 6
# The gain that refitting may give a weight model. Only small graphs are refitted on this margin.
MARGIN_NATS_PER_EDGE = 0.25
# Blocks stop changing by β = 2.5, so the remaining rounds are greedy. A long run starts at β < 1
# to escape its initial local optimum; a short run would have too few rounds to cool again.
FINAL_BETA, GREEDY_FRACTION = 2.5, 0.1
MIN_ANNEALING_ROUNDS = 10
LONG_RUN_ROUNDS, LONG_RUN_INITIAL_BETA = 100, 0.8
# The minimum and maximum number of rounds that sample the posterior of a fit.
POSTERIOR_ROUND_BOUNDS = 2, 12


def fit_blocks(
    python: Path, graph: Graph, settings: BlockModelParameters, seed: int, restart: int
) -> BlockFit:
    """Return the fit of one `restart`, with a `skip_reason` if the model does not suit `graph`."""
    try:
        graph, candidates = prepare_model_input(graph, settings)
    except UnsuitableModelError as error:
        return BlockFit(skip_reason=str(error))
    with GraphToolEngine(python, graph, settings.nested, settings.degree_corrected) as engine:
        fitter = RestartFitter(graph, engine, settings, np.random.default_rng([seed, restart]))
        with fitter.progress:
            return fitter.fit_candidates(candidates)


class RestartFitter:
    """Runs one restart on `engine`, taking all randomness from `rng`."""

    def __init__(
        self,
        graph: Graph,
        engine: GraphToolEngine,
        settings: BlockModelParameters,
        rng: np.random.Generator,
    ) -> None:
        self.graph, self.engine, self.settings, self.rng = graph, engine, settings, rng
        self.progress = create_progress_bar(itertools.count(), "block model", unit=" steps")
        engine.seed(rng)

    def fit_candidates(self, candidates: list[Covariates]) -> BlockFit:
        """Fit the weight models in `candidates`, and return the fit of minimum length.

        A later candidate is fitted only if its length for the best partition so far is below
        `_get_length_threshold`.
        """
        best: BlockFit | None = None
        lengths, null_lengths = {}, []
        for covariates in candidates:
            self.engine.set_covariates(covariates)
            null_lengths.append(self.engine.score([np.zeros(len(self.graph.names), int)]).length)
            weight_model = covariates.weight_model
            starts = [] if best is None else [self.engine.score(to_levels(best.blocks))]
            if best is not None and starts[0].length >= self._get_length_threshold(best):
                lengths[weight_model] = starts[0].length
                continue
            start = self._find_initial_hierarchy(covariates, starts)
            round_count = self._get_round_count(covariates, len(candidates))
            hierarchy, trace = self._refine(start, round_count)
            lengths[weight_model] = hierarchy.length
            if np.isfinite(hierarchy.length) and (best is None or hierarchy.length < best.length):
                best = BlockFit(
                    self._to_memberships(hierarchy),
                    hierarchy.length,
                    trace,
                    covariates.data_description,
                )
                best.weight_model = weight_model
                best.merges_parallel_edges = covariates.merges_parallel_edges
                best.merges_mutual_edges = covariates.merges_mutual_edges
                best.has_multiplicity_weights = covariates.has_multiplicity_weights
                best_covariates = covariates
        if best is None:
            return BlockFit(skip_reason="The model gives these data no finite description length.")
        best.graph_tool_version = self.engine.version
        best.length_without_blocks = min(filter(np.isfinite, null_lengths), default=best.length)
        if best.p_value < SIGNIFICANCE_LEVEL:
            if self._get_round_count(best_covariates, 1):
                self._sample_posterior(best, best_covariates)
            best.subsample_ari = compute_subsample_agreements(
                self.graph,
                to_levels(best.blocks),
                best_covariates.first_column,
                self.settings.degree_corrected,
                self.rng,
            )
        if len(candidates) > 1:
            best.weight_model_lengths = lengths
        return best

    def _sample_posterior(self, fit: BlockFit, covariates: Covariates) -> None:
        """Append the block counts and ARIs of a short chain at β = 1 to `fit`.

        The first half of the chain is burn-in.
        """
        self.engine.set_covariates(covariates)
        self.engine.score(to_levels(fit.blocks))
        round_count = int(
            np.clip(self._get_round_count(covariates, 1) // 2, *POSTERIOR_ROUND_BOUNDS)
        )
        samples = [self.engine.run_merge_split(1, SWEEPS_PER_ROUND) for _ in range(round_count)]
        for sample in samples[round_count // 2 :]:
            fit.sample_block_counts.append(sample.block_count)
            fit.sample_ari.append(compute_agreement(fit.blocks[0], sample.levels[0])[1])

    def _get_length_threshold(self, best: BlockFit) -> float:
        """Return the description length below which another weight model is fitted.

        That is `best.length`, plus `MARGIN_NATS_PER_EDGE` per edge on a small graph. There is no
        margin over the rank model, since a misspecified model could gain by spurious blocks.
        """
        edge_count = len(self.graph.sources)
        if best.weight_model == "rank" or edge_count > MAX_EDGES_FOR_ALL_ROUNDS:
            return best.length
        return best.length + MARGIN_NATS_PER_EDGE * edge_count

    def _find_initial_hierarchy(
        self, covariates: Covariates, starts: list[ScoredHierarchy]
    ) -> ScoredHierarchy:
        """Return the best of `starts` and the initializations that `settings.start` selects."""
        start = self.settings.start
        size = _get_cost_factor(covariates) * (len(self.graph.sources) + len(self.graph.names))
        if start == "graph-tool" or (start == "auto" and size <= MAX_SIZE_FOR_GRAPH_TOOL_START):
            starts = [*starts, self.engine.fit_from_singletons()]
            self._report_progress("graph-tool's own fit", starts[-1])
        if start == "graph-tool":
            return select_shortest(*starts)
        # Undeclared sides constrain only the search, so the refinement may still mix them.
        declared_sides, self.engine.sides = self.engine.sides, self._select_search_sides()
        search = self._create_search(covariates)
        best = search.run(starts)
        if self.engine.sides.any() and size <= MAX_SIZE_FOR_HUB_MOVES:
            best = search.regroup_hubs(best)
        self.engine.sides = declared_sides
        return best

    def _select_search_sides(self) -> np.ndarray:
        """Return the declared sides, or those of the edges if they shorten the description."""
        if not self.graph.bipartite and (sides := find_sides(self.graph)) is not None:
            one_block = self.engine.score([np.zeros_like(sides)])
            if self.engine.score([sides]).length < one_block.length:
                return sides
        return self.engine.sides

    def _create_search(self, covariates: Covariates) -> HierarchySearch:
        column = covariates.first_column
        proposer = Proposer(
            self.graph, self.engine.sides, column, self.settings.degree_corrected, self.rng
        )
        leiden = Leiden(self.graph, None if column is None else column - min(column.min(), 0))
        return HierarchySearch(
            self.graph, self.engine, proposer, leiden, self.settings.effort, self._report_progress
        )

    def _refine(
        self, start: ScoredHierarchy, round_count: int
    ) -> tuple[ScoredHierarchy, np.ndarray]:
        """Anneal with merge-split moves. Return the best state seen, and each round's length."""
        best = self.engine.score(start.levels)
        start, trace = best, [best.length]
        for hierarchy in self._iter_refinement_rounds(round_count):
            trace.append(hierarchy.length)
            best = select_shortest(best, hierarchy)
            self._report_progress("refining", best)
        return select_shortest(start, self.engine.score(best.levels)), np.array(trace)

    def _get_round_count(self, covariates: Covariates, model_count: int) -> int:
        """Return `settings.sweeps`, or else the default rounds for each of `model_count` models.

        The default falls with the square of the size above `MAX_EDGES_FOR_ALL_ROUNDS`. Without
        weights and at effort 1, it is 0 above 25,000 edges, where only `FALLBACK_SWEEP_COUNT`
        greedy sweeps run. A small graph gets at least `MIN_ANNEALING_ROUNDS` times the effort, even
        with weights.
        """
        if self.settings.sweeps is not None:
            return self.settings.sweeps
        size = max(len(self.graph.sources), len(self.graph.names))
        fraction = min(MAX_EDGES_FOR_ALL_ROUNDS / (_get_cost_factor(covariates) * size), 1) ** 2
        round_count = fraction * MAX_ROUNDS / model_count
        if size <= MAX_EDGES_FOR_ALL_ROUNDS:
            round_count = max(round_count, MIN_ANNEALING_ROUNDS)
        return int(self.settings.effort * round_count)

    def _iter_refinement_rounds(self, round_count: int) -> Iterator[ScoredHierarchy]:
        """Yield the state after each round."""
        if round_count == 0 and self.settings.sweeps is None:
            # Trying to split one huge block could take longer than the whole search.
            yield self.engine.move_nodes(FALLBACK_SWEEP_COUNT)
        for beta in build_cooling_schedule(round_count):
            yield self.engine.run_merge_split(beta, SWEEPS_PER_ROUND)

    def _to_memberships(self, hierarchy: ScoredHierarchy) -> np.ndarray:
        """Return the (levels, nodes) array of `hierarchy`. A nested model ends in one root."""
        if self.settings.nested:
            root = np.zeros(int(hierarchy.levels[-1].max()) + 1, np.int64)
            return to_memberships([*hierarchy.levels, root])
        return to_memberships(hierarchy.levels)

    def _report_progress(self, stage: str, hierarchy: ScoredHierarchy) -> None:
        message = f"{stage}: {hierarchy.block_count:,} blocks, {hierarchy.length:,.1f} nats"
        log.info("%s", message)
        self.progress.set_postfix_str(message, refresh=False)
        self.progress.update()


def _get_cost_factor(covariates: Covariates) -> int:
    return WEIGHT_COST_FACTOR if covariates.columns else 1


def build_cooling_schedule(round_count: int) -> list[float]:
    """Return the inverse temperature of each round."""
    if round_count < MIN_ANNEALING_ROUNDS:
        return [np.inf] * round_count
    greedy_count = int(np.ceil(GREEDY_FRACTION * round_count))
    initial_beta = LONG_RUN_INITIAL_BETA if round_count >= LONG_RUN_ROUNDS else 1.0
    return [
        *np.geomspace(initial_beta, FINAL_BETA, round_count - greedy_count),
        *[np.inf] * greedy_count,
    ]


def sample_block_confidence(
    python: Path, graph: Graph, settings: BlockModelParameters, seed: int, fit: BlockFit
) -> np.ndarray:
    """Return, per node, the fraction of posterior samples that agree with `fit.blocks[0]`."""
    graph, candidates = prepare_model_input(graph, settings)
    covariates = next(
        candidate for candidate in candidates if candidate.weight_model == fit.weight_model
    )
    burn_in = settings.samples // 4
    agreement_counts = np.zeros(len(graph.names))
    with GraphToolEngine(python, graph, settings.nested, settings.degree_corrected) as engine:
        engine.seed(np.random.default_rng([seed, 0, 1]))
        engine.set_covariates(covariates)
        engine.score(to_levels(fit.blocks))
        for step in create_progress_bar(range(burn_in + settings.samples), "posterior samples"):
            sample = engine.run_merge_split(1, SWEEPS_PER_ROUND).levels[0]
            if step >= burn_in:
                agreement_counts += engine.align_blocks(sample, fit.blocks[0]) == fit.blocks[0]
    return agreement_counts / settings.samples
