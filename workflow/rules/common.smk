# The paths, input functions and parameter functions that the rules share.

import re
from pathlib import Path

import yaml

from graphmill.methods.block_model.parameters import get_restart_count
from graphmill.core.cache import STATE_DIRECTORY
from graphmill.core.importing import is_custom_method
from graphmill.datasets.dataset import BUNDLED_DIRECTORY, list_companion_files, list_sources
from graphmill.pipeline.abort import abort_on_input_error
from graphmill.pipeline.accelerator import defer_pandas_import
from graphmill.core.sources import hash_library, hash_packages
from graphmill.core.startup import reduce_garbage_collection
from graphmill.pipeline.config import NAME_PATTERN, merge_defaults
from graphmill.pipeline.papers import Papers, get_table_name
from graphmill.pipeline.plan import Study
from graphmill.tasks.registry import TASKS
from graphmill.pipeline.source_hashes import compute_checksums, hash_method_sources

WORKFLOW_DIRECTORY = Path(str(workflow.current_basedir)).resolve().parent
IS_IMPORTED = Path(workflow.basedir).resolve() != WORKFLOW_DIRECTORY.parent
DEFAULT_CONFIG = WORKFLOW_DIRECTORY.parent / "config.yaml"
CORE_ENV = str(WORKFLOW_DIRECTORY.parent / "envs" / "core.yaml")
GRAPH_TOOL_ENV = WORKFLOW_DIRECTORY.parent / "envs" / "graph-tool.yaml"

# `root` is "results", or "results/paper" for the studies behind the `paper` target.
PREPARED = "{root}/prepared/{dataset}/data.npz"
RUN = "{dataset}/{variant}/seed{seed}"
GRAPH_TOOL_VERSION = "results/graph-tool.json"
ANSWER_FILES = {
    "nodes": ["nodes.tsv", "graph.graphml"],
    "links": ["links.tsv"],
    "periods": ["periods.tsv", "changes.tsv"],
    "triples": ["facts.tsv", "rules.tsv", "model.npz"],
}
# The outputs of runs that answers are made from, besides the metrics.
ANSWER_INPUTS = {"outcomes", "nodes", "changes", "fit", "predictions", "links", "model"}
ANSWER_INPUTS |= {"missing", "rules"}
ANSWER_RULES = {
    "nodes": "write_node_answers",
    "links": "write_link_answers",
    "periods": "write_period_answers",
    "triples": "write_triple_answers",
}

if not IS_IMPORTED:  # these save time, and affect the whole process
    reduce_garbage_collection()
    defer_pandas_import()


wildcard_constraints:
    root="results|results/paper",
    dataset=NAME_PATTERN,
    variant=NAME_PATTERN,
    seed=r"\d+",


def get_config_file():
    """Return the working directory's config, or the default for `--configfile` to extend."""
    is_local = Path("config.yaml").exists() and not workflow.config_settings.configfiles
    return "config.yaml" if is_local else str(DEFAULT_CONFIG)


def load_study():
    """Validate `config`, with the default config's values for the keys that it lacks."""
    values = merge_defaults(config, yaml.load(DEFAULT_CONFIG.read_bytes(), yaml.CSafeLoader))
    has_storage = workflow.storage_settings.default_storage_provider is not None
    with abort_on_input_error("Error in the config: "):
        return Study(values, allow_missing_files=IS_IMPORTED or has_storage)


def get_metadata_marker():
    """Return an input that is new whenever `.snakemake/` is.

    Snakemake trusts results whose parameters it has no record of. A new input reruns them.
    """
    path = STATE_DIRECTORY / "created"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("An input of prepare_dataset: without it, every job reruns.\n")
    return local(str(path))


def get_study(wildcards):
    return STUDIES[wildcards.get("root", "results/paper")]


# Data sets


def get_dataset(wildcards):
    return get_study(wildcards).located_datasets[wildcards.dataset]


def get_dataset_inputs(wildcards):
    """Bundled files are package data, which the job finds itself, so they are no inputs."""
    dataset = get_dataset(wildcards)
    if dataset.origin == "config":
        companions = COMPANION_FILES[wildcards.dataset]
        return {"files": list(dataset.files.values()), "companions": companions}
    if dataset.origin == "downloads":
        return {"download": f"results/downloads/{wildcards.dataset}"}
    return {}


def get_dataset_checksums(wildcards):
    """An edited file reruns its jobs even if its mtime is old."""
    dataset = get_dataset(wildcards)
    if dataset.origin == "config":
        return compute_checksums([*dataset.files.values(), *list_companion_files(dataset.files)])
    if dataset.origin == "bundled":
        return compute_checksums(BUNDLED_DIRECTORY / file for file in dataset.files.values())
    return []


def get_joined_pattern():
    """Return the pattern of the data sets that are joined from several, one a period."""
    names = [name for name, dataset in STUDIES["results"].datasets.items() if dataset.periods]
    return "|".join(map(re.escape, names)) or "(?!)"


def expand_periods(pattern):
    return lambda wildcards: expand(
        pattern, root=wildcards.root, dataset=get_dataset(wildcards).periods
    )


def get_period_resolution(wildcards):
    return get_study(wildcards).protocols["periods", wildcards.dataset]["resolution"]


def get_protocol(wildcards):
    return get_study(wildcards).protocols[wildcards.task, wildcards.dataset]


def get_degrees_protocol(wildcards):
    """A target may ask for the degrees of a data set that has no such experiment."""
    return get_study(wildcards).protocols.get(("degrees", wildcards.dataset), {})


def get_split_files(wildcards):
    path = get_protocol(wildcards).get("splits")
    return [path] if path else []


# Methods


def get_method_spec(wildcards):
    return get_study(wildcards).get_method_spec(wildcards.variant, wildcards.dataset)


def get_method_arguments(wildcards):
    """Return the arguments of the job's `ConfiguredMethod`, except for `threads`."""
    return vars(get_method_spec(wildcards)) | {"seed": int(wildcards.seed)}


def get_source_hash(task):
    return lambda wildcards: hash_method_sources(task, get_method_spec(wildcards))


def get_method_files(wildcards):
    return get_study(wildcards).list_method_files(wildcards.variant, wildcards.dataset)


def get_vectors(wildcards):
    is_embedder = get_method_spec(wildcards).method_type == "embedder"
    return f"{{root}}/embedding/{RUN}/vectors.npz" if is_embedder else []


def get_checkpoint(task):
    """A checkpoint is no output, since Snakemake deletes those before it restarts a job."""
    return f"{STATE_DIRECTORY}/checkpoints/{{root}}/{task}/{RUN}.npz"


def needs_graph_tool(method_spec):
    return method_spec.method_type == "partitioner" and not is_custom_method(method_spec.method)


def get_graph_tool_version(wildcards):
    return GRAPH_TOOL_VERSION if needs_graph_tool(get_method_spec(wildcards)) else []


def get_graph_tool_python(wildcards):
    is_needed = needs_graph_tool(get_method_spec(wildcards))
    return STUDIES["results"].config.graph_tool_python if is_needed else None


def list_restarts(method_spec):
    """A user's partitioner is fitted once."""
    return range(
        get_restart_count(method_spec.parameters["restarts"])
        if needs_graph_tool(method_spec)
        else 1
    )


def get_restart_fits(wildcards):
    restarts = list_restarts(get_method_spec(wildcards))
    return [f"{{root}}/blocks/{RUN}/restart{restart}.npz" for restart in restarts]


def get_restart_arguments(wildcards):
    """More restarts or posterior samples do not rerun the existing fits."""
    spec = get_method_arguments(wildcards)
    if needs_graph_tool(get_method_spec(wildcards)):
        spec["parameters"] = spec["parameters"] | {"restarts": None, "samples": 0}
    return spec


def is_restart_optional(wildcards):
    return int(wildcards.restart) > 0 and get_method_spec(wildcards).parameters["restarts"] is None


# Runs


def list_runs(wildcards, answer_type=None):
    """Return the runs of the paper or the data set in `wildcards`, or else of the study."""
    if "paper" in wildcards.keys():
        return PAPERS.runs[wildcards.paper]
    if "dataset" in wildcards.keys():
        return get_study(wildcards).list_runs(wildcards.dataset, answer_type)
    return get_study(wildcards).runs


def get_run_records(answer_type=None):
    return lambda wildcards: [
        get_study(wildcards).describe_run(run) for run in list_runs(wildcards, answer_type)
    ]


def get_run_metrics(answer_type=None):
    return lambda wildcards: [
        f"{wildcards.get('root', 'results/paper')}/{run.directory}/metrics.tsv"
        for run in list_runs(wildcards, answer_type)
    ]


def get_run_files(answer_type=None):
    """Return an input function for the runs' other outputs."""
    return lambda wildcards: [
        f"{wildcards.root}/{run.directory}/{file}"
        for run in list_runs(wildcards, answer_type)
        for name, file in TASKS[run.task].outputs.items()
        if name != "metrics" and (answer_type is None or name in ANSWER_INPUTS)
    ]


def get_community_tables(wildcards):
    runs = [run for run in list_runs(wildcards) if run.task == "degrees"]
    return [f"{wildcards.root}/{run.directory}/nodes.tsv" for run in runs]


def list_answer_files(root, dataset):
    answer_types = STUDIES[root].list_answer_types(dataset)
    files = [file for answer_type in answer_types for file in ANSWER_FILES[answer_type]]
    return [f"{root}/answers/{dataset}/{file}" for file in files]


# The report


def expand_datasets(pattern):
    return lambda wildcards: expand(
        pattern, root=wildcards.root, dataset=get_study(wildcards).datasets
    )


def get_all_answer_files(wildcards):
    root = wildcards.root
    return [
        file
        for name in get_study(wildcards).datasets
        for file in (*list_answer_files(root, name), f"{root}/answers/{name}/claims.tsv")
    ]


def get_published(wildcards):
    return PUBLISHED if wildcards.root == "results/paper" else {}


def list_fitted_runs(wildcards):
    study = get_study(wildcards)
    return [run for run in study.runs + study.prerequisite_runs if run.variant]


def list_summary_tables(root):
    """Return the files under `summary/`: each compared task's table, and the other pages'."""
    tasks = {run.task for run in STUDIES[root].runs if TASKS[run.task].metrics}
    names = [*sorted(tasks), "sources", "settled", "inputs", "steps"]
    if root == "results/paper":
        sources = dict.fromkeys(get_table_name(row["source"]) for row in PAPERS.published)
        names += [*sources, "rivals", "replications"]
    suffixes = ["tsv", "csv", "md", "tex"]
    return expand("{{root}}/summary/{name}.{suffix}", name=names, suffix=suffixes)


def list_timed_jobs(wildcards):
    """Return the benchmark file of each job behind the report, by the job's name."""
    study, jobs, shared_jobs = get_study(wildcards), ["collect_metrics"], []
    for name, dataset in study.datasets.items():
        rules = ["join_periods" if dataset.periods else "prepare_dataset"]
        rules += ["lay_out_network", "present_dataset"]
        jobs += [f"prepare_dataset/{period}" for period in dataset.periods]
        rules += [ANSWER_RULES[answer_type] for answer_type in study.list_answer_types(name)]
        jobs += [f"{rule}/{name}" for rule in rules]
        if dataset.origin == "downloads":
            shared_jobs.append(f"fetch_dataset/{name}")
    for run in study.runs + study.prerequisite_runs:
        task, name = TASKS[run.task], run.directory.partition("/")[2]
        jobs.append(f"{task.rules[-1]}/{name}")
        if task.split:
            jobs.append(f"split_dataset/{run.task}/{run.dataset}/seed{run.seed}")
        if run.task == "blocks":
            restarts = list_restarts(study.get_method_spec(run.variant, run.dataset))
            jobs += [f"fit_blocks/{name}/restart{restart}" for restart in restarts]
    paths = {job: f"{wildcards.root}/benchmarks/{job}.tsv" for job in jobs}
    paths |= {job: f"results/benchmarks/{job}.tsv" for job in shared_jobs}
    return dict(sorted(paths.items()))
