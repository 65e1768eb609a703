"""The one finding that says which tasks leave out the negative edges."""

from graphmill.core.text import format_count, format_list
from graphmill.report.section import Section
from graphmill.tasks.results import DatasetResults


def render_negative_edges_note(section: Section, results: DatasetResults) -> None:
    """Add a finding if the graph is signed, and a task ran methods on its positive edges."""
    titles = [
        task.title.lower()
        for task in results.tasks
        if task.needs != "triples" and set(task.method_types) - {"partitioner"}
    ]
    if titles and results.graph.signed:
        negative_edges = format_count(int((results.graph.weights < 0).sum()), "negative edge")
        section.findings.append(
            f"The methods for {format_list(titles)} use only the positive edges, and leave out "
            f"{negative_edges}."
        )
