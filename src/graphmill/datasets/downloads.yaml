# The files are those that sources.tsv lists for each data set.
fb15k:
  triples: train.txt
  valid: valid.txt
  test: test.txt
  entity_labels: names.txt
  queries: [[/m/051q39, /people/person/nationality]]
  credit: Bordes et al. 2013; CC BY 2.5
fb15k-237:
  triples: train.txt
  valid: valid.txt
  test: test.txt
  credit: Toutanova and Chen 2015
wn18:
  triples: train.txt
  valid: valid.txt
  test: test.txt
  credit: Bordes et al. 2013; WordNet licence
wn18rr:
  triples: train.txt
  valid: valid.txt
  test: test.txt
  credit: Dettmers et al. 2018
kinships-tensor:
  triples: tensor.mat
  credit: Kemp et al. 2006
umls-tensor:
  triples: tensor.mat
  credit: Kemp et al. 2006
nations-tensor:
  triples: tensor.mat
  credit: Kemp et al. 2006
email-enron:
  edges: edges.txt
  credit: SNAP; Leskovec, Lang, Dasgupta and Mahoney 2009
email-eu-core:
  edges: edges.txt
  labels: labels.txt
  directed: true
  credit: SNAP; Yin et al. 2017
ca-grqc:
  edges: edges.txt
  credit: SNAP; Leskovec et al. 2007
celegansneural:
  edges: graph.gml
  credit: White, Southgate, Thomson and Brenner 1986; Watts and Strogatz 1998
blogcatalog:
  edges: graph.mat
  credit: Tang and Liu 2009
cora:
  edges: ind.graph
  credit: Yang, Cohen and Salakhutdinov 2016
citeseer:
  edges: ind.graph
  credit: Yang, Cohen and Salakhutdinov 2016
pubmed:
  edges: ind.graph
  credit: Yang, Cohen and Salakhutdinov 2016
texas:
  edges: graph.npz
  credit: Platonov et al. 2023
chameleon-filtered:
  edges: graph.npz
  credit: Platonov et al. 2023
minesweeper:
  edges: graph.npz
  credit: Platonov et al. 2023
tolokers:
  edges: graph.npz
  credit: Platonov et al. 2023
usair:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
netscience:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
polblogs-core:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
yeast:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
celegans-simple:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
power-grid:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
router:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
ecoli:
  edges: graph.mat
  credit: as prepared by Zhang and Chen 2018
codex-s:
  triples: train.txt
  valid: valid.txt
  test: test.txt
  valid_negatives: valid_negatives.txt
  test_negatives: test_negatives.txt
  credit: Safavi and Koutra 2020
soc-slashdot:
  edges: edges.txt
  directed: true
  credit: SNAP; Leskovec, Lang, Dasgupta and Mahoney 2009
graphchallenge-5k:
  edges: edges.tsv
  labels: labels.tsv
  directed: true
  weight: false
  credit: MIT GraphChallenge; Kao et al. 2017
wn18rr-v1-inductive: &inductive
  triples: train.txt
  valid: valid.txt
  test_graph: test-graph.txt
  test: test.txt
  extra_test: extra-test.txt
  credit: Teru, Denis and Hamilton 2020
wn18rr-v2-inductive: *inductive
fb15k-237-v1-inductive: *inductive
fb15k-237-v2-inductive: *inductive
nell-995-v1-inductive: *inductive
nell-995-v2-inductive: *inductive
