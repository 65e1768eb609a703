"""The directory that contains the Snakefile, `workflow/` and `envs/`."""

from pathlib import Path

_PACKAGE_ROOT = Path(__file__).parents[1]
# A wheel carries them inside the package; a checkout has them at its root.
WORKFLOW_ROOT = (
    _PACKAGE_ROOT / "packaged"
    if (_PACKAGE_ROOT / "packaged").is_dir()
    else _PACKAGE_ROOT.parents[1]
)
