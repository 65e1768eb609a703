"""The server that runs in graph-tool's interpreter: `python -I worker.py SOCKET`.

It serves requests on the file descriptor SOCKET until that is closed. Requests and responses are
NumPy archives. graphmill cannot be imported here.
"""

import gc
import io
import json
import os
import signal
import sys
import threading
import time
import warnings
from multiprocessing.connection import Connection

import numpy as np

# Drawing libraries and garbage collection would take two fifths of the import.
sys.modules["matplotlib"] = None  # type: ignore[assignment]
gc.set_threshold(200_000)
with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about the missing GTK and Matplotlib
    import graph_tool.all as gt

Arrays = list[np.ndarray]

# Levels of one block cost nothing. They let the hierarchy grow, and without one a state has no
# prior for its edge counts.
PADDING_LEVELS = 3
MIN_LEVELS = 7


class RequestHandler:
    """Each public method serves one request, and takes its arrays and keyword options."""

    def __init__(self) -> None:
        self.nested = True
        self.state_args: dict[str, object] = {}

    def load_graph(
        self, arrays: Arrays, node_count: int, directed: bool, nested: bool, degree_corrected: bool
    ) -> Arrays:
        self.graph = gt.Graph(directed=directed)
        self.graph.add_vertex(node_count)
        self.graph.add_edge_list(arrays[0])
        self.nested = nested
        self.state_args = {"deg_corr": degree_corrected}
        return [np.array(gt.__version__.split()[0])]

    def seed(self, arrays: Arrays, seed: int) -> Arrays:
        gt.seed_rng(seed)
        np.random.seed(seed)
        return []

    def load_covariates(self, columns: Arrays, distributions: list[str]) -> Arrays:
        self.state_args["recs"] = [self.graph.new_ep("double", vals=column) for column in columns]
        self.state_args["rec_types"] = distributions
        # The levels above are the prior of the weights' sums. By default the lowest level adds
        # a second one, which makes the number of blocks depend on the unit of the weights.
        self.state_args["entropy_args"] = {"recs_dl": not self.nested}
        return []

    def load_state(self, levels: Arrays) -> Arrays:
        if self.nested:
            padding_count = max(PADDING_LEVELS, MIN_LEVELS - len(levels))
            padded = levels + [np.zeros(1, int) for _ in range(padding_count)]
            self.state = gt.NestedBlockState(self.graph, bs=padded, **self.state_args)
        else:
            blocks = self.graph.new_vp("int", vals=levels[0])
            self.state = gt.BlockState(self.graph, b=blocks, **self.state_args)
        return self._export_state()

    def fit_from_singletons(self, arrays: Arrays) -> Arrays:
        fit = gt.minimize_nested_blockmodel_dl if self.nested else gt.minimize_blockmodel_dl
        self.state = fit(self.graph, state_args=self.state_args)
        return self._export_state()

    def fit_upper_levels(self, arrays: Arrays) -> Arrays:
        """Optimize the levels above the lowest, bottom-up, until one has a single block."""
        for height in range(1, len(self.state.levels) - 1):
            self.state.multilevel_mcmc_sweep(ls=[height], niter=1, beta=np.inf)
            if self.state.levels[height].get_nonempty_B() == 1:
                break
        return self._export_state()

    def run_merge_split(self, arrays: Arrays, beta: float, sweep_count: int) -> Arrays:
        self.state.multiflip_mcmc_sweep(beta=beta, niter=sweep_count)
        return self._export_state()

    def move_nodes(self, arrays: Arrays, sweep_count: int) -> Arrays:
        self.state.mcmc_sweep(beta=np.inf, niter=sweep_count)
        return self._export_state()

    def align_blocks(self, partitions: Arrays) -> Arrays:
        return [gt.align_partition_labels(*partitions)]

    def _export_state(self) -> Arrays:
        """Return the description length, followed by the partition of each level."""
        states = self.state.levels if self.nested else [self.state]
        return [np.array(self.state.entropy()), *(np.array(state.b.a) for state in states)]


def exit_with_parent(parent_pid: int) -> None:
    """Poll the parent process, and exit when it is gone.

    A closed socket is detected only between requests, and a request can take hours.
    """
    while os.getppid() == parent_pid:
        time.sleep(1)
    os._exit(1)


def serve_requests(connection: Connection) -> None:
    gt.openmp_set_num_threads(1)  # parallel sweeps would make the result vary
    handler = RequestHandler()
    while True:
        try:
            request, *arrays = np.load(io.BytesIO(connection.recv_bytes())).values()
        except EOFError:
            return
        name, options = json.loads(str(request))
        response = io.BytesIO()
        np.savez(response, *getattr(handler, name)(arrays, **options))
        connection.send_bytes(response.getvalue())


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, args=[os.getppid()], daemon=True).start()
    serve_requests(Connection(int(sys.argv[1])))
