# The `graph-tool` metapackage adds GTK and needs AVX-512; the base package does all that we use.
# Its build for every x86-64 processor exists for no later Python.
channels:
  - conda-forge
dependencies:
  - python=3.13
  - graph-tool-base=2.98
  - pycairo
  - cairomm-1.16
  - matplotlib-base
