# Perozzi et al. 2014. DeepWalk's defaults are this paper's settings.
study:
  - task: classification
    datasets: [blogcatalog]
    variants: [deepwalk]
    fractions: [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
    repeats: 10
