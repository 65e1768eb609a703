# Snakemake applies this to every run. With the first two, the run after a killed one carries on:
# incomplete files are made again, and `onstart` takes a lock that ends with its process.
rerun-incomplete: true
nolock: true
keep-going: true
scheduler: greedy
benchmark-extended: true # adds each job's threads
