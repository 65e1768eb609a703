# A study for `graphmill run`. As it stands, it runs on a small graph that comes with graphmill.
# Paths start from this folder.

# Your files, by a name of your choice. `graphmill inspect FILE` shows how one is read.
datasets:
#  my-graph: {edges: data/edges.csv, labels: data/labels.csv, directed: false}
#  my-facts: {triples: data/facts.tsv}

# What to run. Put your data set's name in place of karate.
# Without `variants`, a task runs its usual methods.
study:
  - task: degrees
    datasets: [karate]
  - task: classification # needs labels
    datasets: [karate]
    variants: [majority, lgc, auto]
    fractions: [0.2, 0.5] # the shares of the labelled nodes to train on
    repeats: 5
#  - task: ranking # needs triples
#    datasets: [my-facts]

# Each seed is a job of its own, with its own splits.
seeds: [1]

# A method with parameters, by a name of your choice. A method's own name means its defaults.
variants:
#  lgc-sweep: {method: lgc, sweep: {alpha: [0.5, 0.9, 0.99]}}
#  vote: {method: "mine:Vote"} # the class Vote of mine.py in this folder
