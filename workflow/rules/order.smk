rule fill_blanks:
    """The score model needs complete rows."""
    input:
        flow.table,
    output:
        "{order}/completed.parquet",
    log:
        "{order}/logs/fill_blanks.log",
    conda:
        needs.conda
    threads: plan.config.threads
    resources:
        **needs.all(),
    run:
        dispatch(log, conda_env, fits.complete, flow.run_of(wildcards), threads)


rule train_score_model:
    """One step of Algorithm 1, or the block of steps that ends with it."""
    input:
        flow.before_step,
    output:
        model="{order}/model-{step}.pt",
        scores="{order}/scores-{step}.parquet",
    log:
        "{order}/logs/train-{step}.log",
    conda:
        needs.conda
    threads: plan.config.threads
    resources:
        **needs.all(),
    run:
        dispatch(
            log,
            conda_env,
            fits.train,
            flow.run_of(wildcards),
            threads,
            *flow.block(wildcards),
            warm_up=fits.warm_up_training,
        )


rule select_leaf:
    """The most random variable, and its margin over the runner-up."""
    input:
        "{order}/scores-{step}.parquet",
    output:
        "{order}/leaf-{step}.parquet",
    log:
        "{order}/logs/leaf-{step}.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, fits.select_leaf, flow.run_of(wildcards), wildcards.step)
