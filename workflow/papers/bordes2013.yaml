# Bordes et al. 2013, Tables 3 and 4. Lines marked "ours" are settings that the paper leaves open.
study:
  - {task: ranking, datasets: [fb15k], variants: [transe-fb15k], seeds: [1, 2, 3]}
  - {task: ranking, datasets: [wn18], variants: [transe-wn18], seeds: [1, 2, 3]}
  - {task: ranking, datasets: [fb15k], variants: [rescal-fb15k]}
  - {task: ranking, datasets: [wn18], variants: [rescal-wn18]}

variants:
  transe-fb15k:
    method: transe
    dim: 50
    margin: 1
    <<: &as-in-the-paper
      norm: 1
      learning_rate: 0.01
      epochs: 1000
      corrupt: both # ours
      relation_rate: 0.01 # ours
      validate_every: 50 # ours
  transe-wn18:
    method: transe
    dim: 20
    margin: 2
    <<: *as-in-the-paper
  rescal-fb15k:
    method: rescal
    rank: 250
    reg: 0
    max_iter: 2 # ours: without a penalty, further rounds make the validation ranks worse
  rescal-wn18:
    method: rescal
    rank: 2000
    reg: 0
    max_iter: 1 # ours, for the same reason
