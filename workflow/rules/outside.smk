rule export_table:
    """The table as CSV, for methods from elsewhere."""
    input:
        "{instance}/table.parquet",
    output:
        "{instance}/table.csv",
    log:
        "{instance}/logs/export_table.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, outside.export_table, plan.instances[wildcards.instance])


rule run_command:
    """A user's own command, in the shell."""
    input:
        flow.table_as_text,
    output:
        "{run}/edges.csv",
    log:
        "{run}/logs/command.log",
    conda:
        needs.conda
    threads: plan.config.threads
    resources:
        **needs.all(),
    run:
        fit = flow.run_of(wildcards)
        dispatch(
            log,
            conda_env,
            outside.run_command,
            fit,
            threads,
            warm_up=outside.warm_up,
            timeout=fit.timeout,
        )


rule run_causal_learn:
    """GES, GRaSP or FCI."""
    input:
        flow.table_as_text,
    output:
        "{run}/causal-learn.csv",
    log:
        "{run}/logs/causal_learn.log",
    conda:
        needs.conda
    resources:
        **needs.all(),
    run:
        fit = flow.run_of(wildcards)
        dispatch(
            log,
            conda_env,
            outside.run_causal_learn,
            fit,
            warm_up=outside.import_causal_learn,
            timeout=fit.timeout,
        )
