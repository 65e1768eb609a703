# Lacroix et al. 2018 and Chen et al. 2021: ComplEx-N3, which they trained on GPUs with the full
# softmax. All settings are ours, chosen on validation triples to take minutes on two cores.
study:
  - {task: ranking, datasets: [fb15k-237], variants: [complex-fb15k-237]}
  - {task: ranking, datasets: [wn18rr], variants: [complex-wn18rr]}
  - {task: ranking, datasets: [fb15k], variants: [complex-fb15k]}
  - {task: ranking, datasets: [codex-s], variants: [complex-codex-s]}

variants:
  complex-fb15k-237:
    {method: complex, dim: 768, relation_weight: 2, learning_rate: 0.2, negatives: 384, epochs: 16, validate_every: 16}
  complex-wn18rr:
    {method: complex, dim: 384, learning_rate: 0.5, negatives: 768, epochs: 130, validate_every: 130}
  complex-fb15k:
    {method: complex, dim: 768, reg: 0.007, learning_rate: 0.12, initial_spread: 0.03, negatives: 896, epochs: 23, validate_every: 23}
  complex-codex-s:
    {method: complex, dim: 1024, reg: 0.01, learning_rate: 0.08, initial_spread: 0.03, epochs: 60, validate_every: 60}
