# The comparison of all methods on further graphs. There are no published figures for it.
study:
  - task: classification
    datasets: [email-eu-core, texas, chameleon-filtered, minesweeper]
    fractions: [0.2, 0.5]
    repeats: 10
