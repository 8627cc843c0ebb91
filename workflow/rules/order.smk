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
        flow.do("fits.complete", wildcards, threads, log, conda_env)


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
        flow.do("fits.train", wildcards, threads, log, conda_env)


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
        mem_mb=1000,
        runtime=10,
    run:
        flow.do("fits.select_leaf", wildcards, threads, log, conda_env)
