# Needs the `slurm` extra. Add your site's partition or account with
#   --default-resources slurm_partition=NAME slurm_account=NAME
executor: slurm
jobs: 100
cores: 8 # the most that one job asks for
local-cores: 2
retries: 2 # each retry doubles the job's memory and run time
latency-wait: 30

# These jobs take a second or two each, so several share one submission.
groups:
  split_dataset: splits
  split_nodes: splits
  split_triples: splits
  present_dataset: sections
group-components:
  splits: 8
  sections: 4
