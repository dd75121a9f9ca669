"""What connects the science to Snakemake: settings, paths and jobs."""
