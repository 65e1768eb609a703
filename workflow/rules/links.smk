# Missing links in a plain graph.

LINKS = f"{{root}}/links/{RUN}"


rule predict_links:
    """Score a method on hidden links, then list the links that the whole graph lacks."""
    input:
        data=PREPARED,
        splits="{root}/splits/links/{dataset}/seed{seed}.npz",
        graph_tool=get_graph_tool_version,
    output:
        metrics=f"{LINKS}/metrics.tsv",
        outcomes=f"{LINKS}/outcomes.tsv",
        precision=f"{LINKS}/precision.tsv",
        tuning=f"{LINKS}/tuning.tsv",
        links=f"{LINKS}/links.tsv",
        parameters=f"{LINKS}/parameters.json",
        model=f"{LINKS}/model.npz",
    log:
        f"{{root}}/logs/predict_links/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/predict_links/{RUN}.tsv"
    priority: 1
    conda:
        CORE_ENV
    threads: get_threads(2, max_threads=4)
    resources:
        mem_mb=estimate_link_memory,
        runtime=estimate_link_minutes,
    params:
        method=get_method_arguments,
        graph_tool_python=get_graph_tool_python,
        source_hash=get_source_hash("links"),
    script:
        "../scripts/predict_links.py"
