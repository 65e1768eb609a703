# Node classification and regression.

CLASSIFICATION = f"{{root}}/classification/{RUN}"
REGRESSION = f"{{root}}/regression/{RUN}"


rule classify_nodes:
    """Score a method on every split, then predict all nodes from all labels."""
    input:
        data=PREPARED,
        splits="{root}/splits/classification/{dataset}/seed{seed}.npz",
        vectors=get_vectors,
    output:
        metrics=f"{CLASSIFICATION}/metrics.tsv",
        outcomes=f"{CLASSIFICATION}/outcomes.tsv",
        settings=f"{CLASSIFICATION}/settings.tsv",
        predictions=f"{CLASSIFICATION}/predictions.tsv",
        confusion=f"{CLASSIFICATION}/confusion.tsv",
        reliability=f"{CLASSIFICATION}/reliability.tsv",
        tuning=f"{CLASSIFICATION}/tuning.tsv",
        convergence=f"{CLASSIFICATION}/convergence.tsv",
        parameters=f"{CLASSIFICATION}/parameters.json",
        remark=f"{CLASSIFICATION}/remark.txt",
    log:
        f"{{root}}/logs/classify_nodes/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/classify_nodes/{RUN}.tsv"
    # The slow methods start first, or one of them would run alone at the end.
    priority: lambda wildcards: int(get_method_spec(wildcards).method in ("stack", "auto"))
    conda:
        CORE_ENV
    threads: get_threads(5)
    resources:
        mem_mb=scale_with_input(1200, 30),
        runtime=scale_with_input(15, 1),
    params:
        method=get_method_arguments,
        source_hash=get_source_hash("classification"),
    script:
        "../scripts/classify_nodes.py"


rule regress_values:
    """Cross-validate a regressor, then predict all nodes from all values."""
    input:
        data=PREPARED,
        splits="{root}/splits/regression/{dataset}/seed{seed}.npz",
    output:
        metrics=f"{REGRESSION}/metrics.tsv",
        outcomes=f"{REGRESSION}/outcomes.tsv",
        predictions=f"{REGRESSION}/predictions.tsv",
        tuning=f"{REGRESSION}/tuning.tsv",
        parameters=f"{REGRESSION}/parameters.json",
        remark=f"{REGRESSION}/remark.txt",
    log:
        f"{{root}}/logs/regress_values/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/regress_values/{RUN}.tsv"
    conda:
        CORE_ENV
    threads: get_threads(5)
    resources:
        mem_mb=scale_with_input(1200, 30),
        runtime=scale_with_input(10, 1),
    params:
        method=get_method_arguments,
        source_hash=get_source_hash("regression"),
    script:
        "../scripts/regress_values.py"
