# Communities and centralities by period.

PERIODS = "{root}/periods/{dataset}"


# Both write a prepared data set. `join_periods` matches only the names of joined ones.
ruleorder: join_periods > prepare_dataset


rule join_periods:
    """Join several data sets into one, with a period for each."""
    input:
        data=expand_periods(PREPARED),
        records=expand_periods("{root}/prepared/{dataset}/reading.json"),
    output:
        data=PREPARED,
        record="{root}/prepared/{dataset}/reading.json",
    log:
        "{root}/logs/join_periods/{dataset}.log",
    benchmark:
        "{root}/benchmarks/join_periods/{dataset}.tsv"
    wildcard_constraints:
        root="results",
        dataset=get_joined_pattern(),
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(500, 15),
        runtime=scale_with_input(5, 0.1),
    params:
        names=lambda wildcards: get_dataset(wildcards).periods,
        source_hash=hash_packages("datasets"),
    script:
        "../scripts/join_periods.py"


rule compare_periods:
    """Communities and PageRank in each period, and the significant changes."""
    input:
        data=PREPARED,
    output:
        metrics=f"{PERIODS}/metrics.tsv",
        summary=f"{PERIODS}/summary.tsv",
        nodes=f"{PERIODS}/nodes.tsv",
        communities=f"{PERIODS}/communities.tsv",
        changes=f"{PERIODS}/changes.tsv",
    log:
        "{root}/logs/compare_periods/{dataset}.log",
    benchmark:
        "{root}/benchmarks/compare_periods/{dataset}.tsv"
    conda:
        CORE_ENV
    threads: get_threads(2)
    resources:
        mem_mb=scale_with_input(700, 60),
        runtime=scale_with_input(5, 0.5),
    params:
        resolution=get_period_resolution,
        source_hash=hash_packages("tasks/periods"),
    script:
        "../scripts/compare_periods.py"
