# Snakemake reads this for every run.

# A run that was killed carries on when it is started again. phylowf locks the results folder
# itself, with a lock that ends with its process.
rerun-incomplete: true
nolock: true
# Jobs take one core each, so there is nothing for the slower default scheduler to gain.
scheduler: greedy
