"""Base classes and mixins that make a method a scikit-learn estimator."""

import inspect
import textwrap
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, Self, get_type_hints

import numpy as np
from numpy.typing import ArrayLike

__all__ = ["ClassifierMixin", "EmbeddingMixin", "Estimator", "RegressorMixin"]

if TYPE_CHECKING:
    # scikit-learn is untyped, and mypy accepts any attribute on a class with an untyped base.

    class BaseEstimator:
        def __sklearn_tags__(self) -> Any: ...

    class ClassifierMixin:
        def score(
            self, X: object, y: ArrayLike, sample_weight: ArrayLike | None = None
        ) -> float: ...

    class RegressorMixin:
        def score(
            self, X: object, y: ArrayLike, sample_weight: ArrayLike | None = None
        ) -> float: ...

    class ClassNamePrefixFeaturesOutMixin:
        def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Any: ...

    class TransformerMixin:
        def __init_subclass__(cls, auto_wrap_output_keys: object = ("transform",)) -> None: ...
        def set_output(self, *, transform: str | None = None) -> Self: ...

else:
    from sklearn.base import (
        BaseEstimator,
        ClassifierMixin,
        ClassNamePrefixFeaturesOutMixin,
        RegressorMixin,
        TransformerMixin,
    )


class Estimator(BaseEstimator):
    """The line `{parameters}` in a subclass's docstring becomes the list of its parameters."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__doc__ and is_dataclass(cls):
            cls.__doc__ = inspect.cleandoc(cls.__doc__).replace(
                "{parameters}", _format_parameter_docs(cls)
            )


# Wrapping `fit_transform` would give the output X's index, though X may list edges or triples.
class EmbeddingMixin(ClassNamePrefixFeaturesOutMixin, TransformerMixin, auto_wrap_output_keys=None):
    """Adds `set_output` and feature names. A subclass defines `transform` and `_n_features_out`."""

    def fit_transform(self: Any, X: object, y: object = None) -> np.ndarray:
        """Fit, and return the vectors of all nodes or entities, or of the nodes that X lists."""
        return self.fit(X).transform(self._select_samples(X))


def _format_parameter_docs(parameters: Any) -> str:
    """Return the numpydoc entries for the fields of the dataclass `parameters`."""
    hints, lines = get_type_hints(parameters), []
    for field in fields(parameters):
        hint = inspect.formatannotation(hints[field.name])
        description = field.metadata["meaning"]
        sentences = [f"{description[0].upper()}{description[1:]}."]
        for required_name, required_value in field.metadata["only_if"].items():
            sentences.append(f"Only with ``{required_name}={required_value!r}``.")
        lines.append(f"{field.name} : {hint}, default={field.default!r}")
        lines.append(textwrap.indent(textwrap.fill(" ".join(sentences), 76), "    "))
    return "\n".join(lines)
