# Nickel et al. 2011. The settings for UMLS and Nations are not known: ours come from inner folds.
study:
  - {task: tensor, datasets: [kinships-tensor], variants: [rescal-kinships]}
  - {task: tensor, datasets: [umls-tensor], variants: [rescal-umls]}
  - {task: tensor, datasets: [nations-tensor], variants: [rescal-nations]}

variants:
  rescal-kinships: {method: rescal, rank: 100, reg: 10, normalize_pairs: true}
  rescal-umls: {method: rescal, max_iter: 20, tune: {rank: [50, 100], reg: [1, 3, 10]}}
  rescal-nations: {method: rescal, max_iter: 20, tune: {rank: [7, 14], reg: [1, 3, 10]}}
