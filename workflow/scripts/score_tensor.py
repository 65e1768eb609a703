from job import configured_method, job, run_folder

from graphmill.data.triples import Triples
from graphmill.evaluation.splits import load_assignment
from graphmill.tasks.tensor.step import score_tensor

triples, fold_of = Triples.load(job.input.data), load_assignment(job.input.splits)
score_tensor(triples, fold_of, configured_method(), run_folder())
