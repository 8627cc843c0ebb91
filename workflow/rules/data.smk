rule download_sachs:
    """Local, since compute nodes often have no network."""
    output:
        plan.sachs_file,
    log:
        f"{plan.results}/downloads/logs/sachs.log",
    localrule: True
    conda:
        needs.cpu_conda
    resources:
        **needs.light(),
    run:
        dispatch(log, conda_env, datasets.download, datasets.SACHS_ADDRESS, plan.sachs_file)


rule simulate:
    """A random network, and a sample from it."""
    output:
        "{instance}/table.parquet",
        "{instance}/truth.parquet",
        "{instance}/shape.json",
    log:
        "{instance}/logs/simulate.log",
    wildcard_constraints:
        instance=r".+/d\d+-r\d+-[0-9a-f]{10}",
    conda:
        needs.conda
    resources:
        **needs.all(),
    run:
        dispatch(log, conda_env, datasets.make_table, plan.instances[wildcards.instance])


checkpoint ingest:
    """A file or a known network. A checkpoint, because its width sets the number of steps."""
    input:
        flow.source,
    output:
        "{instance}/table.parquet",
        "{instance}/truth.parquet",
        "{instance}/shape.json",
    log:
        "{instance}/logs/ingest.log",
    wildcard_constraints:
        instance=r".+/r\d+-[0-9a-f]{10}",
    conda:
        needs.conda
    resources:
        **needs.all(),
    run:
        dispatch(log, conda_env, datasets.make_table, plan.instances[wildcards.instance])
