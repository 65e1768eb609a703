# Degrees and block models.

DEGREES = "{root}/degrees/{dataset}"
BLOCKS = f"{{root}}/blocks/{RUN}"


rule describe_degrees:
    """Degree distributions, their tails, the summary, centralities and communities."""
    input:
        data=PREPARED,
    output:
        metrics=f"{DEGREES}/metrics.tsv",
        distribution=f"{DEGREES}/distribution.tsv",
        binned=f"{DEGREES}/binned.tsv",
        tails=f"{DEGREES}/tails.tsv",
        curves=f"{DEGREES}/curves.tsv",
        nodes=f"{DEGREES}/nodes.tsv",
        communities=f"{DEGREES}/communities.tsv",
        resolutions=f"{DEGREES}/resolutions.tsv",
        mixing=f"{DEGREES}/mixing.tsv",
    log:
        "{root}/logs/describe_degrees/{dataset}.log",
    benchmark:
        "{root}/benchmarks/describe_degrees/{dataset}.tsv"
    conda:
        CORE_ENV
    threads: get_threads(0.5, max_threads=4)
    resources:
        mem_mb=scale_with_input(700, 90),
        runtime=scale_with_input(5, 0.5),
    params:
        protocol=get_degrees_protocol,
        source_hash=hash_packages("tasks/degrees"),
    script:
        "../scripts/describe_degrees.py"


rule provide_graph_tool:
    """Install graph-tool on the submitting host, or check the configured Python that has it."""
    output:
        GRAPH_TOOL_VERSION,
    log:
        "results/logs/provide_graph_tool.log",
    benchmark:
        "results/benchmarks/provide_graph_tool.tsv"
    priority: 3
    localrule: True
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(2000, 0),
        runtime=scale_with_input(60, 0),
    params:
        graph_tool_python=STUDIES["results"].config.graph_tool_python,
        specification=GRAPH_TOOL_ENV.read_text(),
        source_hash=hash_packages("methods/block_model"),
    script:
        "../scripts/provide_graph_tool.py"


rule fit_blocks:
    """One restart of a block model."""
    input:
        data=PREPARED,
        graph_tool=get_graph_tool_version,
    output:
        fit=f"{BLOCKS}/restart{{restart}}.npz",
    log:
        f"{{root}}/logs/fit_blocks/{RUN}/restart{{restart}}.log",
    benchmark:
        f"{{root}}/benchmarks/fit_blocks/{RUN}/restart{{restart}}.tsv"
    wildcard_constraints:
        restart=r"\d+",
    priority: 2
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=estimate_block_memory,
        runtime=estimate_fit_minutes,
    params:
        method=get_restart_arguments,
        is_optional=is_restart_optional,
        graph_tool_python=get_graph_tool_python,
        source_hash=get_source_hash("blocks"),
    script:
        "../scripts/fit_blocks.py"


rule select_blocks:
    """Keep the restart with the least description length, and tabulate it."""
    input:
        data=PREPARED,
        restarts=get_restart_fits,
        graph_tool=get_graph_tool_version,
    output:
        metrics=f"{BLOCKS}/metrics.tsv",
        nodes=f"{BLOCKS}/nodes.tsv",
        pairs=f"{BLOCKS}/pairs.tsv",
        trace=f"{BLOCKS}/trace.tsv",
        groups=f"{BLOCKS}/groups.tsv",
        parameters=f"{BLOCKS}/parameters.json",
        fit=f"{BLOCKS}/fit.npz",
    log:
        f"{{root}}/logs/select_blocks/{RUN}.log",
    benchmark:
        f"{{root}}/benchmarks/select_blocks/{RUN}.tsv"
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=estimate_block_memory,
        runtime=estimate_selection_minutes,
    params:
        method=get_method_arguments,
        graph_tool_python=get_graph_tool_python,
        source_hash=get_source_hash("blocks"),
    script:
        "../scripts/select_blocks.py"
