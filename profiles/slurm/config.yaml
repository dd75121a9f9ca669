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
# No rules are grouped, because Snakemake drops Slurm's reason when a group fails.
