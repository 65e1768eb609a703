"""The runs that a config asks for, validated before any job starts."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import filterfalse, product
from pathlib import Path
from typing import Literal, NamedTuple

from graphmill.core.errors import InputError, format_close_matches
from graphmill.core.parameters import Arguments
from graphmill.datasets.dataset import Dataset, load_catalog
from graphmill.io.options import MAX_PERIODS, ReadOptions
from graphmill.methods.registry import METHODS, get_built_in_variants, get_default_variants
from graphmill.pipeline.config import Config, Experiment, Variant, parse_config
from graphmill.pipeline.variants import ExpandedVariant, MethodSpec, expand_variant
from graphmill.tasks.registry import TASKS
from graphmill.tasks.task import Task, TaskKeys

MAX_RUNS = 20_000

type Origin = Literal["config", "bundled", "downloads", "joined"]


class PlannedRun(NamedTuple):
    """One variant and seed of a task on a data set. The degrees task has neither."""

    task: str
    dataset: str
    variant: str = ""
    seed: int | None = None

    @property
    def directory(self) -> str:
        suffix = f"/{self.variant}/seed{self.seed}" if self.variant else ""
        return f"{self.task}/{self.dataset}{suffix}"


@dataclass
class ResolvedDataset:
    """A data set and its files. A catalogue's paths are relative to the data set's directory.

    A "joined" one has no files. `periods` names the data sets that are its periods, in order.
    """

    entry: Dataset
    files: dict[str, str]
    origin: Origin
    periods: tuple[str, ...] = ()

    @property
    def options(self) -> Arguments:
        return self.entry.model_dump(include=set(ReadOptions.model_fields), exclude_defaults=True)


class Study:
    """A validated config. `runs` are those that it asks for, `prerequisite_runs` those they need.

    `datasets` are those with runs, and `located_datasets` also those that are only a period of one.
    `prefer_downloads` takes a data set from the downloads even if a bundled one has its name.
    """

    def __init__(
        self, values: Arguments, prefer_downloads: bool = False, allow_missing_files: bool = False
    ) -> None:
        # Another rule may create the input files, or a storage provider may hold them.
        self._requires_files = not allow_missing_files
        self.config = parse_config(Config, values)
        self._catalogs: list[Origin] = ["bundled", "downloads"]
        if prefer_downloads:
            self._catalogs.reverse()
        self._definitions = {
            name: Variant(method=method, title=preset.title, tune=preset.tune, **preset.parameters)
            for name, (method, preset) in get_built_in_variants().items()
        }
        self._definitions |= self.config.variants
        for name, variant in self.config.variants.items():
            expand_variant(name, variant)  # validates unused variants too
        self.located_datasets: dict[str, ResolvedDataset] = {}
        self.variants: dict[str, ExpandedVariant] = {}
        self.protocols: dict[tuple[str, str], Arguments] = {}
        self.experiments: list[list[PlannedRun]] = []
        for index, experiment in enumerate(self.config.study):
            key_path = f"study[{index}]"
            task = _get_task(experiment, key_path)
            keys = parse_config(task.keys, experiment.model_extra, key_path)
            try:
                self.experiments.append(
                    [] if experiment.skip else self._plan_experiment(experiment, task, keys)
                )
            except InputError as error:
                raise InputError(f"{key_path}: {error}") from None
        self.experiments = [list(filterfalse(self._is_excluded, runs)) for runs in self.experiments]
        self.runs = list(dict.fromkeys(run for runs in self.experiments for run in runs))
        used_datasets = {run.dataset for run in self.runs}
        self.datasets = {
            name: d for name, d in self.located_datasets.items() if name in used_datasets
        }
        if not self.runs:
            raise InputError("study: there is nothing to run.")
        if len(self.runs) > MAX_RUNS:
            raise InputError(
                f"study: it has {len(self.runs):,} runs, and the limit is {MAX_RUNS:,}."
            )
        prerequisites = dict.fromkeys(filter(None, map(self.get_prerequisite, self.runs)))
        requested_runs = set(self.runs)
        self.prerequisite_runs = [run for run in prerequisites if run not in requested_runs]
        python = self.config.graph_tool_python
        if python and not shutil.which(Path(python).expanduser()):
            raise InputError(f"graph_tool_python: there is no program {python}.")

    def get_prerequisite(self, run: PlannedRun) -> PlannedRun | None:
        """Return the run of another task whose result this one starts from."""
        if not run.variant:
            return None
        prerequisite_task = TASKS[run.task].prerequisites.get(
            self.variants[run.variant].method_spec.method_type
        )
        return run._replace(task=prerequisite_task) if prerequisite_task else None

    def get_method_spec(self, variant: str, dataset: str) -> MethodSpec:
        """Return the spec of `variant`, with `{dataset}` in its file parameter replaced."""
        method_spec = self.variants[variant].method_spec
        if method_spec.method in METHODS and (key := METHODS[method_spec.method].file_parameter):
            path = self._resolve_file(
                method_spec.parameters[key], dataset, f"variants.{variant}.{key}"
            )
            return replace(method_spec, parameters=method_spec.parameters | {key: path})
        return method_spec

    def list_method_files(self, variant: str, dataset: str) -> list[str]:
        """Return the user's files that a variant reads."""
        method_spec = self.get_method_spec(variant, dataset)
        key = METHODS[method_spec.method].file_parameter if method_spec.method in METHODS else ""
        return [method_spec.parameters[key]] if key else []

    def describe_run(self, run: PlannedRun) -> Arguments:
        """Return the fields of `run`, its method, its title and color, and its directory."""
        description = {"method": "summary", "title": "", "color": ""}
        if run.variant:
            variant = self.variants[run.variant]
            description = {
                "method": variant.method_spec.method,
                "title": variant.title,
                "color": variant.color,
            }
        return run._asdict() | description | {"directory": run.directory}

    def resolve_config(self) -> Arguments:
        """Return the config with sweeps expanded and every default filled in."""
        experiments = []
        for runs in filter(None, self.experiments):
            selected: Arguments = {
                "task": runs[0].task,
                "datasets": self._list_source_names(run.dataset for run in runs),
            }
            if runs[0].variant:
                selected["variants"] = list(dict.fromkeys(run.variant for run in runs))
                selected["seeds"] = list(dict.fromkeys(run.seed for run in runs))
            keys = self.protocols[runs[0].task, runs[0].dataset]
            experiments.append(selected | {k: v for k, v in keys.items() if v is not None})
        skipped = [e.model_dump(exclude_defaults=True) for e in self.config.study if e.skip]
        variants = {}
        for name, variant in self.variants.items():
            variants[name] = {
                "method": variant.method_spec.method,
                **variant.method_spec.parameters,
            }
            if variant.method_spec.tune:
                variants[name]["tune"] = variant.method_spec.tune
        datasets = {
            name: self.located_datasets[name].entry.model_dump(mode="json", exclude_defaults=True)
            for name in self._list_source_names(self.datasets)
        }
        resolved = {"study": experiments + skipped, "datasets": datasets, "variants": variants}
        return resolved | self.config.model_dump(include={"failed"}, exclude_defaults=True)

    def list_runs(self, dataset: str, answer_type: str | None = None) -> list[PlannedRun]:
        """Return the runs on `dataset`, with prerequisites, or those that feed `answer_type`."""
        return [
            run
            for run in self.runs + self.prerequisite_runs
            if run.dataset == dataset and answer_type in (None, TASKS[run.task].answer_type)
        ]

    def list_answer_types(self, dataset: str) -> list[str]:
        tasks = [TASKS[run.task] for run in self.list_runs(dataset)]
        return sorted({task.answer_type for task in tasks if task.answers and task.answer_type})

    def _list_source_names(self, names: Iterable[str]) -> list[str]:
        """Return the distinct `names` as a config has them: a joined data set as its periods."""
        groups = [self.datasets[name].periods or [name] for name in names]
        return list(dict.fromkeys(name for group in groups for name in group))

    def _is_excluded(self, run: PlannedRun | None) -> bool:
        """Return whether the config key `failed` matches `run`, or the run that it builds on."""
        if run is None or not self.config.failed:
            return False
        periods = self.located_datasets[run.dataset].periods
        if any(self._is_excluded(run._replace(dataset=name)) for name in periods):
            return True
        record = self.describe_run(run)
        return self._is_excluded(self.get_prerequisite(run)) or any(
            exclusion.model_dump(exclude={"reason"}, exclude_none=True).items() <= record.items()
            for exclusion in self.config.failed
        )

    def _plan_experiment(
        self, experiment: Experiment, task: Task, keys: TaskKeys
    ) -> list[PlannedRun]:
        """Return the runs of `experiment`, and register its data sets and protocols."""
        for name in experiment.datasets:
            self.located_datasets[name] = self._locate_dataset(name)
            if not self.located_datasets[name].entry.can_provide(task.needs):
                raise InputError(f"{task.name} needs `{task.needs}`, which {name} does not have.")
        datasets = experiment.datasets
        if task.name == "periods":
            datasets = self._join_periods(datasets)
        for name in datasets:
            protocol = keys.model_dump()
            if protocol.get("splits"):
                protocol["splits"] = self._resolve_file(protocol["splits"], name, "splits")
            if self.protocols.setdefault((task.name, name), protocol) != protocol:
                if not task.split:
                    raise InputError(
                        f"an earlier experiment runs {task.name} on {name} with other keys."
                    )
                raise InputError(
                    f"an earlier experiment splits {name} for {task.name} in another way."
                )
        if not task.method_types:
            for key in ("variants", "seeds"):
                if getattr(experiment, key) is not None:
                    raise InputError(f"`{key}` does not apply to the task {task.name}.")
            return [PlannedRun(task.name, dataset) for dataset in datasets]
        names = (
            get_default_variants(task.name) if experiment.variants is None else experiment.variants
        )
        variants = [variant for name in names for variant in self._select_variants(name, task)]
        seeds = experiment.seeds or self.config.seeds
        count = len(experiment.datasets) * len(variants) * len(seeds)
        if count > MAX_RUNS:
            raise InputError(f"it has {count:,} runs, and the limit is {MAX_RUNS:,}.")
        for dataset, variant in product(experiment.datasets, variants):
            self.get_method_spec(variant, dataset)  # raises if its file is missing
        return [
            PlannedRun(task.name, *run) for run in product(experiment.datasets, variants, seeds)
        ]

    def _join_periods(self, names: list[str]) -> list[str]:
        """Return `names` if each has its own periods, or else the one data set that joins them."""
        entries = [self.located_datasets[name].entry for name in names]
        plain_names = [name for name, entry in zip(names, entries, strict=True) if not entry.period]
        if not plain_names:
            return names
        if len(plain_names) < max(len(names), 2):
            raise InputError(
                f"{plain_names[0]} has no `period`. The task periods takes data sets that each "
                "have one, or several without one, which are then the periods."
            )
        if len(names) > MAX_PERIODS:
            raise InputError(f"it has {len(names):,} periods, and the limit is {MAX_PERIODS}.")
        if len(set(names)) < len(names):
            raise InputError(f"{max(names, key=names.count)} is listed twice as a period.")
        credit = "; ".join(dict.fromkeys(entry.credit for entry in entries if entry.credit))
        entry = Dataset.model_validate({"edges": "", "credit": credit})
        joined = ResolvedDataset(entry, {}, "joined", tuple(names))
        name = f"{names[0]}-to-{names[-1]}"
        if name in self.config.datasets or self.located_datasets.setdefault(name, joined) != joined:
            raise InputError(
                f"its periods are joined as {name}, but another data set has that name."
            )
        return [name]

    def _select_variants(self, name: str, task: Task) -> list[str]:
        """Return the names that the variant `name` expands to, validated for `task`."""
        if name not in self._definitions:
            hint = format_close_matches(name, self._definitions)
            raise InputError(f"there is no variant {name!r}.{hint}")
        expanded = expand_variant(name, self._definitions[name], task)
        for full_name, variant in expanded.items():
            method_spec = variant.method_spec
            if method_spec.method_type not in task.method_types:
                raise InputError(f"{name} ({method_spec.method}) is not a method for {task.name}.")
            if method_spec.tune and method_spec.method_type not in task.tunable_types:
                raise InputError(f"{task.name} cannot `tune` {name}. Use `sweep`.")
            if (
                task.holds_out_edges
                and method_spec.method in METHODS
                and METHODS[method_spec.method].file_parameter
            ):
                raise InputError(f"{name} was computed from all edges, and {task.name} hides some.")
            if self.variants.setdefault(full_name, variant) != variant:
                raise InputError(f"two variants have the name {full_name}.")
        return list(expanded)

    def _locate_dataset(self, name: str) -> ResolvedDataset:
        """Return the data set `name` from the config, or else from the catalog."""
        if name in self.config.datasets:
            entry = self.config.datasets[name]
            files = {
                key: self._resolve_file(path, name, f"datasets.{name}.{key}")
                for key, path in entry.files.items()
            }
            return ResolvedDataset(entry, files, "config")
        for source in self._catalogs:
            if catalog_entry := load_catalog(source).get(name):
                return ResolvedDataset(catalog_entry, catalog_entry.files, source)
        known_names = [*self.config.datasets, *load_catalog("bundled"), *load_catalog("downloads")]
        raise InputError(f"there is no data set {name!r}.{format_close_matches(name, known_names)}")

    def _resolve_file(self, configured_path: str, dataset: str, key_path: str) -> str:
        """Return the path of a user's file. `{dataset}` in it stands for the data set's name."""
        if not configured_path:
            raise InputError(f"{key_path}: it is missing.")
        path = Path(configured_path.replace("{dataset}", dataset)).expanduser()
        if "{" in str(path) or "}" in str(path):
            raise InputError(f"{key_path}: Snakemake allows no braces in {path}.")
        if self._requires_files and not path.is_file() and not any(path.rglob("*.parquet")):
            raise InputError(f"{key_path}: there is no file {path.absolute()}.")
        return str(path)


def _get_task(experiment: Experiment, key_path: str) -> Task:
    if experiment.task not in TASKS:
        hint = format_close_matches(experiment.task, TASKS) or f" The tasks are {', '.join(TASKS)}."
        raise InputError(f"{key_path}: there is no task {experiment.task!r}.{hint}")
    task = TASKS[experiment.task]
    for key in experiment.model_extra or {}:
        if key in task.keys.model_fields:
            continue
        owners = [other.name for other in TASKS.values() if key in other.keys.model_fields]
        if owners:
            raise InputError(
                f"{key_path}.{key}: it does not apply to the task {task.name}. "
                f"It is a key of {' and '.join(owners)}."
            )
        hint = format_close_matches(key, [*Experiment.model_fields, *task.keys.model_fields])
        raise InputError(f"{key_path}.{key}: there is no such key.{hint}")
    return task
