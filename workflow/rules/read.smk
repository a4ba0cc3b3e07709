rule fetch:
    """Download a series. It runs on the submitting host, since compute nodes are often offline."""
    output:
        files=f"{WORK}/files.txt",
    log:
        f"{LOGS}/fetch.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(base=2000),
        runtime=minutes(base=240),
    params:
        settings=PLAN.settings("geo", *PLAN.source_keys),
        aside=PLAN.aside("geo_url", "cache_dir", "label", *PLAN.limit_keys),
    script:
        "../scripts/fetch.py"


rule fetch_labels:
    """Download a label table that is a file of the series."""
    output:
        pointer=f"{WORK}/label_table.txt",
    log:
        f"{LOGS}/fetch_labels.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(),
        runtime=minutes(base=60),
    params:
        settings=PLAN.settings("geo", "label"),
        aside=PLAN.aside("geo_url", "cache_dir"),
    script:
        "../scripts/fetch_labels.py"


rule example:
    """Write a data set that comes with scanpy."""
    output:
        data=f"{WORK}/example.h5ad",
    log:
        f"{LOGS}/example.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(),
        runtime=minutes(),
    params:
        settings=PLAN.settings("example"),
    script:
        "../scripts/example.py"


rule merge:
    """Read the count files into one sparse matrix."""
    input:
        files=files_of,
    output:
        counts=f"{DATASET}/counts.h5ad",
    log:
        f"{LOGS}/merge.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=20),
        runtime=minutes(per_mb=0.05),
    params:
        settings=PLAN.settings("geo", "path", *PLAN.source_keys),
        aside=PLAN.aside("geo_url", "cache_dir", *PLAN.limit_keys),
    script:
        "../scripts/merge.py"
