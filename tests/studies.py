"""A small study, and a copy of the product that the tests may edit."""

import shutil

import numpy as np
import pandas as pd
from helpers import ROOT, load_bundled

ODD_NAME = "<script>alert('$x_1$ & 5%')</script>"
STUDY = """
study:
  - {task: degrees, datasets: [mine]}
  - {task: classification, datasets: [mine], repeats: 3,
     variants: [majority, lgc-sweep, parw-tuned, small]}
  - {task: regression, datasets: [harmonic-ten], variants: [harmonic]}
  - {task: ranking, datasets: [nations]}
  - {task: completion, datasets: [presidents], variants: [rescal-toy]}
datasets:
  mine: {edges: "мои данные/edges 1.csv", labels: "мои данные/labels.csv"}
variants:
  lgc-sweep: {method: lgc, sweep: {alpha: [0.5, 0.9]}}
  parw-tuned: {method: parw, tune: {lamb: [0.1, 1]}}
  small: {method: deepwalk, dim: 8}
"""


def write_study(directory):
    karate, data = load_bundled("karate"), directory / "мои данные"
    data.mkdir(parents=True)
    names = np.array([ODD_NAME, *karate.names[1:]], object)
    pd.DataFrame({"source": names[karate.sources], "target": names[karate.targets]}).to_csv(
        data / "edges 1.csv"
    )
    clubs = np.array(["$hi_ & 5%", "officer"])[karate.labels.get_by_id(np.arange(34))]
    pd.DataFrame({"node": names, "label": clubs}).to_csv(data / "labels.csv", index=False)
    (directory / "config.yaml").write_text(STUDY, "utf-8")
    return directory


def copy_product(copy):
    for part in ("src", "workflow", "envs", "profiles"):
        shutil.copytree(ROOT / part, copy / part)
    for part in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / part, copy)
    return copy
