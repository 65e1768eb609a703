# Knowledge graph models.

RANKING = f"{{root}}/ranking/{RUN}"
COMPLETION = f"{{root}}/completion/{RUN}"
TENSOR = f"{{root}}/tensor/{RUN}"


rule fit_model:
    """Fit to the training triples, and rank the test triples. A user's model cannot be stored."""
    input:
        data=PREPARED,
        splits="{root}/splits/ranking/{dataset}/seed{seed}.npz",
    output:
        metrics=f"{RANKING}/metrics.tsv",
        outcomes=f"{RANKING}/outcomes.tsv",
        history=f"{RANKING}/history.tsv",
        tuning=f"{RANKING}/tuning.tsv",
        relations=f"{RANKING}/relations.tsv",
        answers=f"{RANKING}/answers.tsv",
        missing=f"{RANKING}/missing.tsv",
        parameters=f"{RANKING}/parameters.json",
        model=f"{RANKING}/model.npz",
    log:
        f"{{root}}/logs/fit_model/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/fit_model/{RUN}.tsv"
    priority: 1
    conda:
        CORE_ENV
    threads: get_threads(0.3)
    resources:
        mem_mb=scale_with_input(2000, 150),
        runtime=scale_with_input(30, 5),
    params:
        method=get_method_arguments,
        queries=lambda wildcards: get_dataset(wildcards).entry.queries,
        checkpoint=get_checkpoint("ranking"),
        source_hash=get_source_hash("ranking"),
    script:
        "../scripts/fit_model.py"


rule complete_facts:
    """Fit to all triples, and list the likeliest new facts."""
    input:
        data=PREPARED,
    output:
        metrics=f"{COMPLETION}/metrics.tsv",
        history=f"{COMPLETION}/history.tsv",
        tuning=f"{COMPLETION}/tuning.tsv",
        answers=f"{COMPLETION}/answers.tsv",
        missing=f"{COMPLETION}/missing.tsv",
        rules=f"{COMPLETION}/rules.tsv",
        parameters=f"{COMPLETION}/parameters.json",
        model=f"{COMPLETION}/model.npz",
    log:
        f"{{root}}/logs/complete_facts/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/complete_facts/{RUN}.tsv"
    priority: 1
    conda:
        CORE_ENV
    threads: get_threads(0.3)
    resources:
        mem_mb=scale_with_input(2000, 150),
        runtime=scale_with_input(30, 5),
    params:
        method=get_method_arguments,
        queries=lambda wildcards: get_dataset(wildcards).entry.queries,
        checkpoint=get_checkpoint("completion"),
        source_hash=get_source_hash("completion"),
    script:
        "../scripts/complete_facts.py"


rule score_tensor:
    """Cross-validated AUC-PR over all entries of a small tensor."""
    input:
        data=PREPARED,
        splits="{root}/splits/tensor/{dataset}/seed{seed}.npz",
    output:
        metrics=f"{TENSOR}/metrics.tsv",
        outcomes=f"{TENSOR}/outcomes.tsv",
        tuning=f"{TENSOR}/tuning.tsv",
        parameters=f"{TENSOR}/parameters.json",
    log:
        f"{{root}}/logs/score_tensor/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/score_tensor/{RUN}.tsv"
    conda:
        CORE_ENV
    threads: 2
    resources:
        mem_mb=scale_with_input(1000, 100),
        runtime=scale_with_input(30, 5),
    params:
        method=get_method_arguments,
        source_hash=get_source_hash("tensor"),
    script:
        "../scripts/score_tensor.py"
