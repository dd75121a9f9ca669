# Snakemake reads this for every run.

# A run that was killed carries on when it is started again. phylowf locks the results folder
# itself, with a lock that ends with its process.
rerun-incomplete: true
nolock: true
# Most jobs take one core, so there is little for the slower default scheduler to gain.
scheduler: greedy
# The params hold a digest of each job's code and files, where the other triggers would go by dates
# and paths.
rerun-triggers: [mtime, params]
