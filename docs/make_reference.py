"""Write reference.md from the declarations in the code."""

from collections.abc import Iterable
from dataclasses import Field, fields
from pathlib import Path

from pydantic import BaseModel

from graphmill.core.parameters import SUPPLIED_PARAMETERS
from graphmill.datasets.dataset import Dataset, load_catalog
from graphmill.methods.propagation.parameters import SolverParameters
from graphmill.methods.registry import METHODS, get_default_variants
from graphmill.methods.spec import MethodEntry
from graphmill.pipeline.config import Config, Exclusion, Experiment, Variant
from graphmill.tasks.registry import TASKS
from graphmill.tasks.task import Task


def format_table(header: list[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def format_default(value: object) -> str:
    if value in (None, "", {}, []):
        return ""
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def format_keys(model: type[BaseModel]) -> str:
    rows = []
    for name, field in model.model_fields.items():
        default = "required" if field.is_required() else format_default(field.default)
        rows.append((f"`{name}`", default, field.description))
    return format_table(["key", "default", "meaning"], rows)


def list_task_keys(task: Task) -> list[tuple[object, ...]]:
    return [
        (f"`{task.name}`", f"`{name}`", format_default(field.default), field.description)
        for name, field in task.keys.model_fields.items()
    ]


def format_parameter_table(declared: list[Field], defaults: dict[str, object]) -> str:
    rows = []
    for field in declared:
        meaning = field.metadata["meaning"]
        for other, needed in field.metadata["only_if"].items():
            meaning += f"; only with `{other}: {format_default(needed)[1:]}"
        rows.append((f"`{field.name}`", format_default(defaults[field.name]), meaning))
    return format_table(["parameter", "default", "meaning"], rows)


def format_method_section(name: str, method: MethodEntry) -> list[str]:
    omitted, defaults = set(SUPPLIED_PARAMETERS), method.parameters.validate_arguments({})
    summary = f"{method.title}; its kind is {method.method_type}."
    if issubclass(method.parameters, SolverParameters):
        omitted |= {field.name for field in fields(SolverParameters)}
        summary += " It also has the [solver's parameters](#the-propagation-solver)."
    parts = [f"### `{name}`", summary]
    declared = [field for field in fields(method.parameters) if field.name not in omitted]
    if declared:
        parts.append(format_parameter_table(declared, defaults))
    for variant, preset in method.presets.items():
        validated = method.parameters.validate_arguments(preset.parameters)
        changes = [
            f"`{key}: {value}`" for key, value in validated.items() if value != defaults[key]
        ]
        if preset.tune:
            changes.append(f"`tune: {preset.tune}`")
        parts.append(f"The variant `{variant}` has {', '.join(changes)}.")
    return parts


def build_reference() -> str:
    tasks = [
        (f"`{name}`", t.needs, ", ".join(get_default_variants(name))) for name, t in TASKS.items()
    ]
    task_keys = [row for task in TASKS.values() for row in list_task_keys(task)]
    parts = [
        "# Reference\n\n`python docs/make_reference.py` writes this page from the code.",
        "## Config",
        format_keys(Config),
        "### An experiment in `study`",
        format_keys(Experiment),
        format_table(["task", "needs", "default variants"], tasks),
        format_table(["task", "its key", "default", "meaning"], task_keys),
        "### An entry in `failed`",
        "A run is left out if it matches all of the keys given.",
        format_keys(Exclusion),
        "### An entry in `datasets`",
        "The keys before `edges` are also the options of `read_graph`, `read_triples` and "
        "`--read`.",
        format_keys(Dataset),
        "### An entry in `variants`",
        "Every other key is a parameter of the method.",
        format_keys(Variant),
        "## Methods",
        "Each method's name is also a variant, with its defaults.",
    ]
    for name, method in METHODS.items():
        parts += format_method_section(name, method)
    solver = [field for field in fields(SolverParameters) if field.name not in SUPPLIED_PARAMETERS]
    parts += [
        "### The propagation solver",
        format_parameter_table(solver, SolverParameters.validate_arguments({})),
    ]
    entries = [
        (f"`{name}`", source, "triples" if entry.triples else "graph", entry.credit)
        for source in ("bundled", "downloads")
        for name, entry in load_catalog(source).items()
    ]
    parts += ["## The catalogue", format_table(["name", "from", "kind", "credit"], entries)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(build_reference(), encoding="utf-8")
