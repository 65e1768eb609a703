# LibKGE's tuned TransE. All settings are ours, chosen on the validation triples.
study:
  - {task: ranking, datasets: [fb15k], variants: [transe-tuned-fb15k]}
  - {task: ranking, datasets: [fb15k-237], variants: [transe-tuned-fb15k-237]}
  - {task: ranking, datasets: [wn18rr], variants: [transe-tuned-wn18rr]}

variants:
  transe-tuned-fb15k:
    {method: transe, loss: softmax, dim: 320, learning_rate: 1.5, margin: 2, epochs: 54, validate_every: 18}
  transe-tuned-fb15k-237: {method: transe, loss: softmax, validate_every: 10}
  transe-tuned-wn18rr:
    {method: transe, loss: softmax, dim: 128, margin: 6, negatives: 2048, reg: 0.0005, epochs: 45, validate_every: 15}
