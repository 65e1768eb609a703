# From files to the stored form, and the splits that all methods share.

SPLITS = "{root}/splits/{task}/{dataset}/seed{seed}"
# `exists` may ask a storage provider, which an input function cannot do.
COMPANION_FILES = {
    name: list(filter(exists, list_companion_files(dataset.files)))
    for name, dataset in STUDIES["results"].located_datasets.items()
    if dataset.origin == "config"
}


rule fetch_dataset:
    """Copy a catalogue data set out of the user's cache, downloading it if need be."""
    output:
        directory("results/downloads/{dataset}"),
    log:
        "results/logs/fetch_dataset/{dataset}.log",
    benchmark:
        "results/benchmarks/fetch_dataset/{dataset}.tsv"
    localrule: True
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(1000, 0),
        runtime=scale_with_input(60, 0),
    params:
        sources=lambda wildcards: list_sources(wildcards.dataset),
        source_hash=hash_packages("datasets"),
    script:
        "../scripts/fetch_dataset.py"


rule prepare_dataset:
    """Parse and clean the files, once."""
    input:
        unpack(get_dataset_inputs),
        marker=get_metadata_marker(),
    output:
        data=PREPARED,
        record="{root}/prepared/{dataset}/reading.json",
    log:
        "{root}/logs/prepare_dataset/{dataset}.log",
    benchmark:
        "{root}/benchmarks/prepare_dataset/{dataset}.tsv"
    priority: 3
    conda:
        CORE_ENV
    threads: get_threads(20, max_threads=2)
    resources:
        mem_mb=scale_with_input(500, 15),
        runtime=scale_with_input(5, 0.1),
    params:
        files=lambda wildcards: get_dataset(wildcards).files,
        options=lambda wildcards: get_dataset(wildcards).options,
        checksums=get_dataset_checksums,
        source_hash=hash_packages("datasets"),
    script:
        "../scripts/prepare_dataset.py"


rule split_dataset:
    """Draw the training and test sets of one task and seed."""
    input:
        data=PREPARED,
        splits=get_split_files,
    output:
        stored=f"{SPLITS}.npz",
        named=directory(SPLITS),
    log:
        "{root}/logs/split_dataset/{task}/{dataset}/seed{seed}.log",
    benchmark:
        "{root}/benchmarks/split_dataset/{task}/{dataset}/seed{seed}.tsv"
    wildcard_constraints:
        task=f"(?!classification/|regression/|ranking/){NAME_PATTERN}",
    priority: 3
    conda:
        CORE_ENV
    threads: 1
    resources:
        mem_mb=scale_with_input(500, 10),
        runtime=scale_with_input(5, 0.1),
    params:
        split=lambda wildcards: TASKS[wildcards.task].split,
        protocol=get_protocol,
        checksums=lambda wildcards: compute_checksums(get_split_files(wildcards)),
        source_hash=lambda wildcards: hash_packages(f"tasks/{wildcards.task}"),
    script:
        "../scripts/split_dataset.py"


use rule split_dataset as split_nodes with:
    output:
        stored=f"{SPLITS}.npz",
        named=f"{SPLITS}/splits.tsv",
    wildcard_constraints:
        task="classification|regression",


use rule split_dataset as split_triples with:
    output:
        stored=f"{SPLITS}.npz",
        train=f"{SPLITS}/train.tsv",
        valid=f"{SPLITS}/valid.tsv",
        test=f"{SPLITS}/test.tsv",
    wildcard_constraints:
        task="ranking",
