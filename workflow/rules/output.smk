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
        flow.do("fits.report", wildcards, threads, log, conda_env)


rule metrics:
    """One row for each table and method."""
    input:
        [each.edges for each in plan.runs.values()],
    output:
        table=report(plan.metrics, category="Metrics"),
        stamp=plan.stamp,
    log:
        f"{plan.results}/logs/metrics.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        flow.do("metrics.gather", wildcards, threads, log, conda_env)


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
        mem_mb=1000,
        runtime=10,
    run:
        flow.do("figures.draw", wildcards, threads, log, conda_env)


rule figures:
    """Redraws from the stored metrics. It has no inputs, so it can never start any training."""
    log:
        f"{plan.results}/logs/figures.log",
    localrule: True
    conda:
        needs.cpu_conda
    threads: 4
    resources:
        mem_mb=1000,
        runtime=10,
    run:
        flow.do("figures.redraw", wildcards, threads, log, conda_env)
