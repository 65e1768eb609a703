"""Comparison of measured results with published ones."""

from statistics import fmean, pvariance

from graphmill.core.errors import InputError
from graphmill.evaluation.pooling import compute_pooled_std
from graphmill.io.table_writer import Row

KEY_COLUMNS = ("task", "dataset", "variant", "setting", "metric")
COLUMNS = ("id", "published", "measured", "spread", "verdict", "note")


def classify_result(measured: float, published: float, better: str, tolerance: float) -> str:
    """Return "matches" (within `tolerance` of `published`), "better" or "worse" for `measured`.

    `better` is "higher", "lower", or "equal" if any deviation is worse.
    """
    gap = measured - published
    if abs(gap) <= tolerance + 1e-9:
        return "matches"
    direction = "higher" if gap > 0 else "lower"
    return "better" if direction == better else "worse"


def compare_with_published(published: list[Row], metrics: list[Row]) -> list[Row]:
    """Return a row for each published figure whose run is among the metrics.

    `measured` is the mean over the seeds. `spread` is the sample standard deviation over all
    splits of all seeds, if there are several.
    """
    values: dict[tuple[str, ...], list[float]] = {}
    for row in metrics:
        values.setdefault(tuple(row[key] for key in KEY_COLUMNS), []).append(float(row["value"]))
    runs = {key[:3] for key in values}
    rows = []
    for reference in published:
        key = tuple(reference[name] for name in KEY_COLUMNS)
        if key[:3] not in runs:
            continue
        if key not in values:
            raise InputError(
                f"{reference['id']}: its run has no {key[4]!r} in the setting {key[3]!r}."
            )
        stds = values.get((*key[:4], f"{key[4]}_sd"))
        split_count = values.get((*key[:4], "splits"), [1])[0] if stds else 1
        measured, std = fmean(values[key]), _pool_std(values[key], stds or [0], split_count)
        status = classify_result(
            measured,
            float(reference["published"]),
            reference["better"],
            float(reference["tolerance"]),
        )
        notes = reference["ours"], reference["if_worse"] if status == "worse" else ""
        rows.append(
            {
                "id": reference["id"],
                "published": reference["published"],
                "measured": float(f"{measured:.6g}"),
                "spread": None if std is None else float(f"{std:.2g}"),
                "verdict": status,
                "note": " ".join(filter(None, notes)),
            }
        )
    return rows


def _pool_std(means: list[float], stds: list[float], split_count: float) -> float | None:
    """Return the sample std over all splits, from each seed's mean and population std.

    Return None if there is only one split in total.
    """
    count = len(means) * split_count
    if count < 2:
        return None
    within = fmean(std**2 for std in stds)
    return float(compute_pooled_std(pvariance(means), within, count))
