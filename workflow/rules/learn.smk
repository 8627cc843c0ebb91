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
        dispatch(
            log, conda_env, fits.fit, fit, threads, warm_up=fits.warm_up, timeout=fit.timeout
        )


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
        dispatch(
            log,
            conda_env,
            fits.bootstrap,
            flow.run_of(wildcards),
            wildcards.first,
            wildcards.last,
        )
