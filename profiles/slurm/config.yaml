# Run on a Slurm cluster: `phylowf --slurm`, or `snakemake --profile profiles/slurm`.
# The rules scale their threads, memory and run time to the data.
executor: slurm
jobs: 100
latency-wait: 60
retries: 1  # with twice the memory and time
local-cores: 1
cores: 8  # the most for one Slurm job
default-resources:
  mem_mb: 2000
  runtime: 60

# Rules that take seconds share a Slurm job. The smallest are local, and submit none.
groups:
  likelihood: best_trees
  diagnostics: best_trees
  fitch: quick_trees
  distance: quick_trees
group-components:
  quick_trees: 2
