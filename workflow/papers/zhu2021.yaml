# Zhu et al. 2021 and Zhang and Yao 2022: NBFNet and RED-GNN, which they trained on GPUs. Safavi and
# Koutra 2020: classification of verified negatives. One default serves all data sets.
study:
  - task: ranking
    datasets: [fb15k-237, wn18rr, codex-s]
    variants: [triples]
  - task: ranking
    datasets:
      - wn18rr-v1-inductive
      - wn18rr-v2-inductive
      - fb15k-237-v1-inductive
      - fb15k-237-v2-inductive
      - nell-995-v1-inductive
      - nell-995-v2-inductive
    variants: [triples]
