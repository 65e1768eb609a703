# Tables, figures and the report.

# The published figures behind each file of the `paper` target.
PUBLISHED = {
    "comparison": PAPERS.published,
    "rivals": PAPERS.rivals,
    "replications": PAPERS.replications,
}


rule collect_metrics:
    """Join the metrics of all runs into one long table."""
    input:
        get_run_metrics(),
    output:
        report("{root}/metrics.tsv", caption="../captions/metrics.rst", category="Metrics"),
    log:
        "{root}/logs/collect_metrics.log",
    benchmark:
        "{root}/benchmarks/collect_metrics.tsv"
    localrule: True
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(500, 10),
        runtime=scale_with_input(5, 0.1),
    params:
        runs=get_run_records(),
        source_hash=hash_packages(),
    script:
        "../scripts/collect_metrics.py"


rule compare_papers:
    """Set each measured figure beside the published one."""
    input:
        get_run_metrics(),
    output:
        comparison="results/paper/comparison.tsv",
        rivals="results/paper/rivals.tsv",
        replications="results/paper/replications.tsv",
    log:
        "results/paper/logs/compare_papers.log",
    benchmark:
        "results/paper/benchmarks/compare_papers.tsv"
    localrule: True
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(500, 10),
        runtime=scale_with_input(5, 0.1),
    params:
        runs=get_run_records(),
        published=PUBLISHED,
        source_hash=hash_packages(),
    script:
        "../scripts/compare_papers.py"


use rule compare_papers as compare_one_paper with:
    output:
        comparison="results/paper/comparisons/{paper}.tsv",
    log:
        "results/paper/logs/compare_one_paper/{paper}.log",
    benchmark:
        "results/paper/benchmarks/compare_one_paper/{paper}.tsv"
    params:
        runs=get_run_records(),
        published={"comparison": PUBLISHED["comparison"] + PUBLISHED["rivals"]},
        source_hash=hash_packages(),


for paper in PAPERS.runs:

    rule:
        name:
            paper
        input:
            f"results/paper/comparisons/{paper}.tsv",


rule lay_out_network:
    """Place a data set's nodes, for the network view and its figure."""
    input:
        data=PREPARED,
        node_tables=get_community_tables,
    output:
        "{root}/layouts/{dataset}.npz",
    log:
        "{root}/logs/lay_out_network/{dataset}.log",
    benchmark:
        "{root}/benchmarks/lay_out_network/{dataset}.tsv"
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(500, 30),
        runtime=scale_with_input(5, 0.1),
    params:
        is_triples=lambda wildcards: get_dataset(wildcards).entry.can_provide("triples"),
        source_hash=hash_packages("analysis/layout"),
    script:
        "../scripts/lay_out_network.py"


rule present_dataset:
    """Draw one data set's figures, and write its tables and its section of the report."""
    input:
        data=PREPARED,
        record="{root}/prepared/{dataset}/reading.json",
        metrics=get_run_metrics(),
        results=get_run_files(),
        answers=lambda wildcards: list_answer_files(wildcards.root, wildcards.dataset),
        layout="{root}/layouts/{dataset}.npz",
    output:
        standings="{root}/standings/{dataset}.tsv",
        claims="{root}/answers/{dataset}/claims.tsv",
        section="{root}/sections/{dataset}.json",
        figures=report(
            directory("{root}/figures/{dataset}"),
            patterns=["{name}.svg"],
            caption="../captions/figure.rst",
            category="{dataset}",
        ),
        network="{root}/figures/{dataset}/network.svg",
        tables=directory("{root}/tables/{dataset}"),
    log:
        "{root}/logs/present_dataset/{dataset}.log",
    benchmark:
        "{root}/benchmarks/present_dataset/{dataset}.tsv"
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(800, 30),
        runtime=scale_with_input(5, 0.1),
    params:
        runs=get_run_records(),
        credit=lambda wildcards: get_dataset(wildcards).entry.credit,
        formats=STUDIES["results"].config.figure_formats,
        source_hash=hash_library(),
    script:
        "../scripts/present_dataset.py"


rule build_report:
    """Put the sections, the findings and the provenance into one HTML file."""
    input:
        metrics="{root}/metrics.tsv",
        sections=expand_datasets("{root}/sections/{dataset}.json"),
        standings=expand_datasets("{root}/standings/{dataset}.tsv"),
        readings=expand_datasets("{root}/prepared/{dataset}/reading.json"),
        parameters=lambda wildcards: [
            f"{wildcards.root}/{run.directory}/parameters.json"
            for run in list_fitted_runs(wildcards)
        ],
        benchmarks=lambda wildcards: list(list_timed_jobs(wildcards).values()),
        comparisons=lambda wildcards: [
            f"{wildcards.root}/{name}.tsv" for name in get_published(wildcards)
        ],
    output:
        page="{root}/report.html",
        findings="{root}/findings.json",
        timings="{root}/timings.tsv",
        tables=list_summary_tables("results"),
    log:
        "{root}/logs/build_report.log",
    benchmark:
        "{root}/benchmarks/build_report.tsv"
    wildcard_constraints:
        root="results",
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(1000, 10),
        runtime=scale_with_input(5, 0.1),
    params:
        study=lambda wildcards: get_study(wildcards).resolve_config(),
        fitted_runs=lambda wildcards: [run._asdict() for run in list_fitted_runs(wildcards)],
        jobs=lambda wildcards: list(list_timed_jobs(wildcards)),
        answer_files=get_all_answer_files,
        published=get_published,
        source_hash=hash_library(),
    script:
        "../scripts/build_report.py"


use rule build_report as build_paper_report with:
    output:
        page="{root}/report.html",
        findings="{root}/findings.json",
        timings="{root}/timings.tsv",
        tables=list_summary_tables("results/paper"),
    wildcard_constraints:
        root="results/paper",
