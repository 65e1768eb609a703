"""The embedding task's declaration for the config, the workflow and the report."""

from graphmill.tasks.task import Task, build_run_outputs

TASK = Task(
    name="embedding",
    title="Embedding",
    needs="edges",
    method_types=("embedder",),
    rules=("embed_nodes",),
    outputs=build_run_outputs(
        parameters="parameters.json", vectors="vectors.npz", word2vec="vectors.txt", map="map.npz"
    ),
    report="graphmill.tasks.embedding.report:render_section",
)
