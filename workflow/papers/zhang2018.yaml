# Zhang and Chen 2018, Table 1: a tenth of the links hidden, as many random pairs, ten runs.
study:
  - task: links
    datasets: [usair, netscience, polblogs-core, yeast, celegans-simple, power-grid, router, ecoli]
    variants: [links, adamic-adar]
    held_out: 0.1
    repeats: 10
