# The default study. Every key is described in docs/config.md.
# For a study of your own, write another file and run: snakemake --cores 4 --configfile mine.yaml
# Its `study` replaces this one; its `datasets` and `variants` are added to these.

# What to run. A data set is one of the catalogue's, or one defined under `datasets`.
# Without `variants`, a task runs its usual methods.
study:
  - task: degrees
    datasets: [email-enron, celegansneural, polblogs, football, adjnoun, karate]
  - task: blocks
    datasets: [celegansneural]
  - task: classification
    datasets: [polblogs, football, adjnoun]
    fractions: [0.1, 0.3, 0.5]
    repeats: 5
  - task: embedding
    datasets: [karate]
    variants: [deepwalk-2d]
  - task: regression
    datasets: [harmonic-ten, harmonic-path]
    variants: [harmonic]
  - task: links
    datasets: [celegansneural]
    variants: [links, adamic-adar, degree-product, spectral]
    repeats: 3
  - task: ranking
    datasets: [kinships, umls, nations]
  - task: completion
    datasets: [presidents]
    variants: [rescal-toy]
  - task: completion
    datasets: [umls]

# Each seed is a job of its own, with its own splits.
seeds: [1]

# Your files, by a name of your choice.
datasets:
#  my-graph: {edges: data/edges.csv, labels: data/labels.csv, directed: true}
#  my-facts: {triples: data/facts.tsv}

# A method with parameters, by a name of your choice. A method's own name means its defaults.
variants:
  deepwalk-2d: {method: deepwalk, dim: 2, walk_length: 18, window: 3}
  rescal-toy: {method: rescal, rank: 3, reg: 0.01}
#  lgc-sweep: {method: lgc, sweep: {alpha: [0.5, 0.9, 0.99]}}
#  parw-tuned: {method: parw, tune: {lamb: [0.01, 0.1, 1, 10]}}

figure_formats: [png]

# mirror: /data/graphmill-mirror
# graph_tool_python: /opt/graph-tool/bin/python
