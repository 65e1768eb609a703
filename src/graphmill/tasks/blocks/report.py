"""The report section on block models: their comparison, and the best for each modeled data."""

import numpy as np

from graphmill.core.text import format_count, format_p_value
from graphmill.data.graph import Graph
from graphmill.io.table_writer import Row
from graphmill.methods.block_model.covariates import RESIDUAL_MODEL
from graphmill.methods.block_model.fit import BlockFit
from graphmill.methods.block_model.stability import DROPPED_FRACTION
from graphmill.report.formats import Cell
from graphmill.report.section import Section
from graphmill.tasks.blocks.answers import (
    FittedRun,
    format_block_column,
    get_blocks_claim,
    get_reported_levels,
    load_best_fit_per_variant,
    select_best_models,
)
from graphmill.tasks.blocks.figures import draw_heat_maps, draw_trace
from graphmill.tasks.blocks.hierarchy import draw_hierarchy, is_drawn_by_block
from graphmill.tasks.groups import format_group_lines, read_groups, render_group_table
from graphmill.tasks.results import DatasetResults, RunResult

METRIC_HEADERS = {
    "length_before_refinement": "before refinement",
    "blocks": "blocks",
    "levels": "levels",
    "restart_spread": "restarts' spread",
    "restart_ari": "restarts' ARI",
    "subsample_ari": "subsamples' ARI",
    "posterior_ari": "posterior's ARI",
    "label_ami": "AMI with labels",
    "label_nmi": "NMI with labels",
    "label_ari": "ARI with labels",
}
BLOCK_DEFINITION = (
    "A community's nodes link to each other, but a block's nodes link to the same others: a block "
    "may be a community, a set of hubs, or the nodes that hang on them."
)
MAX_PLOTTED_BLOCKS = 2048
# A shorter trace is not informative.
MIN_PLOTTED_ROUNDS = 2


def render_section(section: Section, results: DatasetResults) -> None:
    section.add_heading("Block model")
    variants = load_best_fit_per_variant(results)
    for run, fit in variants:
        if fit.skip_reason:
            section.add_text(f"{run.variant} is left out. {fit.skip_reason}")
    best = select_best_models(variants)
    if not best:
        section.add_answer("groups", f"There is no block model. {variants[0].fit.skip_reason}")
        return
    _render_answer(section, results.graph, *best[0])
    for run, fit in best:
        if fit.data_description:
            section.add_text(_describe_fit(results.graph, run, fit))
    _declare_columns(section, best[0].fit)
    _render_comparison(section, results, variants)
    for model_index, (run, fit) in enumerate(best):
        if not _has_groups(results.graph, fit):
            continue
        _render_levels(section, run, fit)
        groups = read_groups(run, "groups")
        name = f"{run.variant}-groups"
        render_group_table(
            section, name, results.graph, groups, "block", BLOCK_DEFINITION, model_index == 0
        )
        if model_index == 0 and not section.group_lines:
            section.group_lines = format_group_lines(groups, "block")
        _render_figures(section, results.graph, run, fit)
        if model_index > 0:
            title = f"block ({run.variant})"
            section.node_values[title] = fit.blocks[0].tolist()
            section.declare_column(title, title, "group")


def _is_split(graph: Graph, fit: BlockFit) -> bool:
    """Return whether `fit` has more blocks than the null model: one, or one for each side."""
    return fit.blocks[0].max() > (1 if graph.sides is not None and fit.data_description else 0)


def _has_groups(graph: Graph, fit: BlockFit) -> bool:
    """Return whether `fit` splits the nodes, and significantly so if it has a p-value."""
    return _is_split(graph, fit) and (
        not fit.data_description or get_blocks_claim(fit).is_significant
    )


def _render_answer(section: Section, graph: Graph, run: RunResult, fit: BlockFit) -> None:
    block_count_text, p_value = (
        format_count(int(fit.blocks[0].max()) + 1, "block"),
        format_p_value(fit.p_value),
    )
    sides_qualifier = "" if graph.sides is None else " beyond the two sides"
    if not fit.data_description:
        text = f"{run.variant} divides the nodes into {block_count_text}."
    elif _has_groups(graph, fit):
        text = f"The block model finds {block_count_text} of nodes that link alike ({p_value}). "
        text += _describe_stability(fit)
    elif _is_split(graph, fit):
        text = f"The block model's {block_count_text} are not significant ({p_value})."
    else:
        text = f"The block model finds no groups{sides_qualifier}."
    section.add_answer("groups", text)


def _describe_stability(fit: BlockFit) -> str:
    text = ""
    if fit.stability is not None:
        text = (
            f"Without a random {DROPPED_FRACTION:.0%} of the edges, they come back at an adjusted "
            f"Rand index of {fit.stability:.2f} (1 is unchanged). "
        )
    if not fit.sample_ari:
        return f"{text}That is one fit: another seed may give another number."
    low, high = min(fit.sample_block_counts), max(fit.sample_block_counts)
    counts = format_count(low, "block") if low == high else f"{low:,} to {high:,} blocks"
    return f"{text}Posterior samples have {counts}."


def _describe_fit(graph: Graph, run: RunResult, fit: BlockFit) -> str:
    block_count_text = format_count(int(fit.blocks[0].max()) + 1, "block")
    has_weights = bool(fit.weight_model) and not fit.has_multiplicity_weights
    data = "edges and weights" if has_weights else "edges"
    sentence = f"The best block model of the {data} ({run.variant}) has {block_count_text}"
    sentence += f", at {fit.length:,.1f} nats of description length"
    if fit.length < fit.length_without_blocks - 0.05:
        sentence += f", against {fit.length_without_blocks:,.1f} without blocks (less is better)"
    sentence += "."
    if fit.has_multiplicity_weights:
        sentence += " It takes parallel edges as one, and their number as its weight."
    elif fit.merges_parallel_edges:
        sentence += " It takes parallel edges as one."
    if fit.merges_mutual_edges:
        sentence += " Many arcs are reciprocated, so it keeps one arc for each linked pair."
    if fit.weight_model == RESIDUAL_MODEL:
        sentence += " The weights follow node strength, so it models what that leaves unexplained."
    elif fit.weight_model_lengths:
        model_count = len(fit.weight_model_lengths)
        sentence += f" Of {model_count} models of the weights, the {fit.weight_model} one won."
    elif has_weights:
        sentence += f" It uses the {fit.weight_model} model of the weights."
    elif np.ptp(graph.weights) > 1e-12 * np.abs(graph.weights).max():
        sentence += " It ignores the weights; the setting “weights: auto” would use them."
    return sentence


def _declare_columns(section: Section, fit: BlockFit) -> None:
    section.declare_column("block", "block", "group", "Nodes that link to the same others.")
    for level in get_reported_levels(fit)[1:]:
        description = "A group of the blocks of the level below."
        section.declare_column(
            format_block_column(level), f"block, level {level}", "group", description
        )
    description = "The share of posterior samples in which it keeps its block."
    section.declare_column("block_confidence", "confidence in the block", "measure", description)


def _render_comparison(
    section: Section, results: DatasetResults, variants: list[FittedRun]
) -> None:
    metrics = results.metrics[results.metrics.task == "blocks"]
    has_seeds = metrics.seed.nunique() > 1
    fitted = [variant for variant in variants if not variant.fit.skip_reason]
    rows = []
    for run, fit in sorted(
        fitted, key=lambda variant: (variant.fit.data_description, variant.fit.length)
    ):
        row: Row = {"model": run.variant}
        if has_seeds:
            row["seed"] = Cell(str(run.seed), run.seed)
        if fit.data_description:
            min_length = min(
                other.length
                for _, other in fitted
                if other.data_description == fit.data_description
            )
            row |= {"describes": fit.data_description, "length (nats)": fit.length}
            row["above best"] = fit.length - min_length
        run_metrics = metrics[(metrics.variant == run.variant) & (metrics.seed == run.seed)]
        values = dict(zip(run_metrics.metric, run_metrics.value, strict=True))
        rows.append(
            row | {header: values[key] for key, header in METRIC_HEADERS.items() if key in values}
        )
    caption = (
        "The block models. Description length is the information that it takes to write the graph "
        "down with a model. The least wins, among models that describe the same data."
    )
    if any("ARI" in header for row in rows for header in row):
        caption += (
            " The adjusted Rand index (ARI) and adjusted mutual information (AMI) are 1 for equal "
            "partitions and about 0 for unrelated ones. Normalised mutual information (NMI) is "
            "not adjusted for chance, and grows with the number of blocks."
        )
    if has_seeds:
        caption += " Each row is the fit of the model's best seed."
    section.add_table("block-models", rows, caption)


def _render_levels(section: Section, run: RunResult, fit: BlockFit) -> None:
    rows = []
    for level, membership in enumerate(fit.blocks):
        sizes = np.bincount(membership)
        size_statistics = {
            "smallest": sizes.min(),
            "median": np.median(sizes),
            "largest": sizes.max(),
        }
        rows.append({"level": level, "blocks": len(sizes), **size_statistics})
    caption = f"The blocks of {run.variant} on each level, and their sizes in nodes."
    section.add_table(f"{run.variant}-levels", rows, caption)
    lengths = sorted(fit.weight_model_lengths.items(), key=lambda item: item[1])
    rows = [{"weights": name, "length (nats)": length} for name, length in lengths]
    caption = f"The models of the weights that {run.variant} tried. The shortest is used."
    section.add_table(f"{run.variant}-weights", rows, caption)


def _render_figures(section: Section, graph: Graph, run: RunResult, fit: BlockFit) -> None:
    name, block_count = run.variant, int(fit.blocks[0].max()) + 1
    if block_count > MAX_PLOTTED_BLOCKS:
        section.add_text(f"The {block_count:,} blocks of {name} are too many to draw.")
        return
    if is_drawn_by_block(graph):
        marker_note = "The graph is large, so each dot is a whole block, sized by its nodes."
    else:
        marker_note = "Each dot is a node, coloured by block and sized by degree."
    section.add_figure(
        f"{name}-hierarchy",
        draw_hierarchy(graph, fit.blocks, by_weight=bool(fit.weight_model and graph.weight)),
        f"The hierarchy of {name}. {marker_note} The numbers are those of the blocks. Squares "
        "are the blocks above, and edges follow their tree.",
    )
    pairs = run.read_table("pairs")
    caption = (
        "Edges from the block of each row to that of each column. The residual is red where "
        "there are more than the degrees alone would give, and blue where there are fewer."
    )
    if not graph.directed:
        caption += " An edge inside a block counts twice, once from each end."
    if len(pairs) < block_count**2:
        caption += " Pairs of blocks with no edge are blank."
    section.add_figure(
        f"{name}-blocks", draw_heat_maps(pairs, block_count, bool(graph.weight)), caption
    )
    if len(fit.trace) > MIN_PLOTTED_ROUNDS:
        section.add_figure(
            f"{name}-refinement",
            draw_trace(run.read_table("trace")),
            "The search for a shorter description, a line for each restart. A long search is "
            "annealed, so the length may rise at first. The lowest point is kept.",
        )
