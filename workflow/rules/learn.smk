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
        fit = flow.run_of(wildcards)
        with Worker(log, conda_env) as worker:
            worker.call(fits.warm_up, fit.method.learner)
            worker.call(fits.fit, fit, threads, timeout=fit.variant.timeout)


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
        replicates = int(wildcards.first), int(wildcards.last)
        with Worker(log, conda_env) as worker:
            worker.call(fits.bootstrap, flow.run_of(wildcards), *replicates)
