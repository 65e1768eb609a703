# For `snakemake --sdm conda`. graphmill itself comes from the Python that runs Snakemake.
# The libraries are those of requirements.txt, from PyPI, which has them for this Python.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - filelock==4.7.0
      - igraph==1.0.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - networkx==3.7
      - numba==0.68.1
      - numpy==2.5.5
      - pandas==3.1.2
      - pillow==13.1.0
      - platformdirs==4.16.0
      - py-rattler==0.30.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyoxigraph==0.5.14
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
