# The stacked predictor beside published figures for GCN and NetMF. It has no settings.
# A data set is split in one way for all papers, so the shares are those of the other configs.
study:
  - task: classification
    datasets: [cora, citeseer]
    variants: [stack, attributes]
    fractions: [0.05, 0.2]
    repeats: 5
  - task: classification
    datasets: [minesweeper, chameleon-filtered]
    variants: [stack, attributes]
    fractions: [0.2, 0.5]
    repeats: 10
  - task: classification
    datasets: [tolokers]
    variants: [stack, attributes, majority]
    fractions: []
  - task: classification
    datasets: [blogcatalog]
    variants: [stack]
    fractions: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    repeats: 10
