rule write_result:
    """The folder that `leafwise discover` would write."""
    input:
        flow.report_inputs,
    output:
        "{report}/result.json",
    log:
        "{report}/logs/write_result.log",
    conda:
        needs.conda
    threads: plan.config.threads
    resources:
        **needs.all(),
    params:
        source=flow.report_key,
    run:
        dispatch(log, conda_env, fits.report, flow.run_of(wildcards), threads)


rule score:
    """Any method's list of edges, against the true graph."""
    input:
        flow.edges,
    output:
        "{run}/scores.json",
    log:
        "{run}/logs/score.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, scores.score, flow.run_of(wildcards))


rule metrics:
    """One row for each table and method."""
    input:
        [each.scores for each in plan.runs.values()],
    output:
        table=report(plan.metrics, category="Metrics"),
        stamp=plan.stamp,
    log:
        f"{plan.results}/logs/metrics.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, metrics.gather, plan.runs, plan.metrics, plan.stamp)


rule plot:
    """A figure and a table for each dataset."""
    input:
        rules.metrics.output,
    output:
        report(plan.figures("png"), category="Figures"),
        plan.figures("pdf"),
        plan.figures("md"),
    log:
        f"{plan.results}/logs/plot.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, figures.draw, plan.results, threads)


rule figures:
    """Redraws from the stored metrics. It has no inputs, so it can never start any training."""
    log:
        f"{plan.results}/logs/figures.log",
    localrule: True
    conda:
        needs.cpu_conda
    threads: 4
    resources:
        **needs.light(),
    run:
        dispatch(
            log,
            conda_env,
            figures.redraw,
            plan.results,
            plan.root / "results/reference",
            threads,
        )
