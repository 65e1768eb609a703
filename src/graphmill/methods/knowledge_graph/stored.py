"""Loading of saved knowledge graph models."""

from collections.abc import Iterable
from dataclasses import fields

from graphmill.core.atomic import PathLike
from graphmill.core.errors import InputError
from graphmill.data import storage
from graphmill.data.triples import Triples
from graphmill.methods.knowledge_graph.model import KnowledgeModel


def load_model(path: PathLike, models: Iterable[type[KnowledgeModel]]) -> KnowledgeModel:
    """Return the fitted model that `save` wrote to `path`, as one of the classes `models`."""
    stored = storage.load(path, "model")
    model_class = {model.stored_as: model for model in models}.get(stored["model"])
    if model_class is None:
        raise InputError(f"{path}: graphmill cannot open a model of type {stored['model']}.")
    parameters = stored["parameters"]
    # A file may hold settings that had no effect on its fit, which the class would reject.
    for field in fields(model_class):
        if not field.metadata["only_if"].items() <= parameters.items():
            parameters.pop(field.name, None)
    model = model_class(**parameters)
    model.triples_ = Triples.from_stored(stored).drop_held_out_duplicates()
    model.history_ = stored["history_"]
    model._set_fitted_state(stored)
    return model
