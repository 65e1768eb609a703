# Yang et al. 2016, Table 3. These data sets bring the paper's split, which is scored as "given split".
study:
  - task: classification
    datasets: [cora, citeseer, pubmed]
    fractions: [0.05, 0.2]
    repeats: 5
