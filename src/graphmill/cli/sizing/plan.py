"""A part of the study that `analyze` runs."""

from typing import NamedTuple

ConfigEntry = dict[str, object]


class PartialStudy(NamedTuple):
    """Entries of a config's `study`, without their `datasets`, and the variants that they use."""

    experiments: list[ConfigEntry]
    variants: dict[str, ConfigEntry]
