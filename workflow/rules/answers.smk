# The answers by name, from models that were fitted to all of the data.

ANSWERS = "{root}/answers/{dataset}"


rule write_node_answers:
    """Choose among the runs, and write what the chosen ones found."""
    input:
        data=PREPARED,
        metrics=get_run_metrics("nodes"),
        results=get_run_files("nodes"),
    output:
        nodes=f"{ANSWERS}/nodes.tsv",
        graphml=f"{ANSWERS}/graph.graphml",
    log:
        "{root}/logs/write_node_answers/{dataset}.log",
    benchmark:
        "{root}/benchmarks/write_node_answers/{dataset}.tsv"
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(800, 30),
        runtime=scale_with_input(5, 0.1),
    params:
        runs=get_run_records("nodes"),
        source_hash=hash_library(),
    script:
        "../scripts/write_answers.py"


use rule write_node_answers as write_link_answers with:
    input:
        data=PREPARED,
        metrics=get_run_metrics("links"),
        results=get_run_files("links"),
    output:
        links=f"{ANSWERS}/links.tsv",
    log:
        "{root}/logs/write_link_answers/{dataset}.log",
    benchmark:
        "{root}/benchmarks/write_link_answers/{dataset}.tsv"
    params:
        runs=get_run_records("links"),
        source_hash=hash_library(),


use rule write_node_answers as write_period_answers with:
    input:
        data=PREPARED,
        metrics=get_run_metrics("periods"),
        results=get_run_files("periods"),
    output:
        periods=f"{ANSWERS}/periods.tsv",
        changes=f"{ANSWERS}/changes.tsv",
    log:
        "{root}/logs/write_period_answers/{dataset}.log",
    benchmark:
        "{root}/benchmarks/write_period_answers/{dataset}.tsv"
    params:
        runs=get_run_records("periods"),
        source_hash=hash_library(),


use rule write_node_answers as write_triple_answers with:
    input:
        data=PREPARED,
        metrics=get_run_metrics("triples"),
        results=get_run_files("triples"),
    output:
        facts=f"{ANSWERS}/facts.tsv",
        rules=f"{ANSWERS}/rules.tsv",
        model=f"{ANSWERS}/model.npz",
    log:
        "{root}/logs/write_triple_answers/{dataset}.log",
    benchmark:
        "{root}/benchmarks/write_triple_answers/{dataset}.tsv"
    params:
        runs=get_run_records("triples"),
        source_hash=hash_library(),
