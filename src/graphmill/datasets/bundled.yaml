# The files are in bundled/.
email-enron:
  edges: email-enron-edges.tsv.xz
  credit: SNAP; Leskovec, Lang, Dasgupta and Mahoney 2009
celegansneural:
  edges: celegansneural-edges.tsv.xz
  directed: true
  credit: White, Southgate, Thomson and Brenner 1986; Watts and Strogatz 1998
polblogs:
  edges: polblogs-edges.tsv.xz
  labels: polblogs-labels.tsv.xz
  directed: true
  credit: Adamic and Glance 2005
football:
  edges: football-edges.tsv.xz
  labels: football-labels.tsv.xz
  credit: Girvan and Newman 2002
adjnoun:
  edges: adjnoun-edges.tsv.xz
  labels: adjnoun-labels.tsv.xz
  credit: Newman 2006
karate:
  edges: karate-edges.tsv.xz
  labels: karate-labels.tsv.xz
  credit: Zachary 1977
harmonic-ten:
  edges: harmonic-ten-edges.tsv.xz
  values: harmonic-ten-values.tsv.xz
harmonic-path:
  edges: harmonic-path-edges.tsv.xz
  values: harmonic-path-values.tsv.xz
kinships:
  triples: kinships-train.tsv.xz
  valid: kinships-valid.tsv.xz
  test: kinships-test.tsv.xz
  credit: Denham 1973; Kemp et al. 2006; split by PyKEEN
umls:
  triples: umls-train.tsv.xz
  valid: umls-valid.tsv.xz
  test: umls-test.tsv.xz
  queries: [[antibiotic, treats]]
  credit: McCray 2003; Kemp et al. 2006; split by PyKEEN
nations:
  triples: nations-train.tsv.xz
  valid: nations-valid.tsv.xz
  test: nations-test.tsv.xz
  credit: Rummel 1999; Kemp et al. 2006; split by PyKEEN
presidents:
  triples: presidents-triples.tsv.xz
  credit: after Nickel, Tresp and Kriegel 2011
