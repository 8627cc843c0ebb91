rule fit:
    """A learner, which prunes or repairs the order if it is given one."""
    input:
        flow.table,
        flow.leaves,
    output:
        "{run}/edges.parquet",
    log:
        "{run}/logs/fit.log",
    conda:
        needs.conda
    threads: plan.config.threads
    resources:
        **needs.all(),
    run:
        flow.do("fits.fit", wildcards, threads, log, conda_env)


rule bootstrap:
    """A block of replicates, each learned from nothing."""
    input:
        flow.table,
    output:
        "{run}/bootstrap-{first}-{last}.parquet",
    log:
        "{run}/logs/bootstrap-{first}-{last}.log",
    conda:
        needs.conda
    resources:
        **needs.all(),
    run:
        flow.do("fits.bootstrap", wildcards, threads, log, conda_env)
