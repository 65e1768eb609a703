# Block models as in graph-tool's guide, and SNAP's summary of email-Enron.
study:
  - {task: degrees, datasets: [email-enron]}
  - {task: blocks, datasets: [celegansneural], variants: [sbm-thorough]}
  - {task: blocks, datasets: [football], variants: [sbm-uncorrected]}

variants:
  sbm-thorough: {method: sbm, restarts: 4, sweeps: 900}
  sbm-uncorrected: {method: sbm, degree_corrected: false}
