from job import configured_method, job, run_folder

from graphmill.data.graph import Graph
from graphmill.evaluation.splits import load_node_splits
from graphmill.tasks.classification.step import classify_nodes

graph, splits = Graph.load(job.input.data), load_node_splits(job.input.splits)
classify_nodes(graph, splits, configured_method(), job.input.vectors, run_folder())
