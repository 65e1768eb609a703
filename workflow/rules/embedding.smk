# Node embeddings.

EMBEDDING = f"{{root}}/embedding/{RUN}"


rule embed_nodes:
    """Learn a vector for each node."""
    input:
        data=PREPARED,
        files=get_method_files,
    output:
        metrics=f"{EMBEDDING}/metrics.tsv",
        parameters=f"{EMBEDDING}/parameters.json",
        vectors=f"{EMBEDDING}/vectors.npz",
        word2vec=f"{EMBEDDING}/vectors.txt",
        map=f"{EMBEDDING}/map.npz",
    log:
        f"{{root}}/logs/embed_nodes/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/embed_nodes/{RUN}.tsv"
    priority: 1
    conda:
        CORE_ENV
    threads: get_threads(0.04, max_threads=4)
    resources:
        mem_mb=scale_with_input(600, 300),
        runtime=scale_with_input(10, 10),
    params:
        method=get_method_arguments,
        source_hash=get_source_hash("embedding"),
    script:
        "../scripts/embed_nodes.py"
