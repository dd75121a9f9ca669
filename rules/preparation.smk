"""What other jobs wait for, but do not read."""


rule stamp:
    """Mark the settings of a step: see `Run.stamp`."""
    localrule: True
    output:
        # A folder, because Snakemake would take a new empty file for the old one by its checksum.
        touch(directory(f"{RESULTS}/{{folder}}/stamps/{{name}}")),


rule compile:
    """Fill the cache of compiled kernels before parallel jobs need it."""
    output:
        touch(f"{RESULTS}/work/compiled/{{kernels}}.{RUN.source}"),
    log:
        f"{RESULTS}/work/logs/compile.{{kernels}}.log",
    priority: 10
    conda:
        ENVIRONMENT
    script:
        "../scripts/compile.py"
