rule collect:
    """Write the gene lists into the data, and the tables beside it."""
    input:
        source=source_of,
        studies=rules.prepare.output.studies,
        fishers=fishers_if_used,
        selections=selections_of,
        scores=scores_of,
    output:
        selected=f"{DATASET}/selected.h5ad",
        genes=report(f"{DATASET}/genes.tsv", category="{dataset}"),
        scores=report(f"{DATASET}/scores.tsv", category="{dataset}"),
        classes=report(f"{DATASET}/classes.tsv", category="{dataset}"),
        curve=report(f"{DATASET}/curve.tsv", category="{dataset}"),
        assay=report(f"{DATASET}/assay.tsv", category="{dataset}"),
    log:
        f"{LOGS}/collect.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(per_mb=4, streams=PLAN.samples),
        runtime=minutes(per_mb=0.01),
    params:
        settings=PLAN.recorded_settings,
    script:
        "../scripts/collect.py"


rule compare:
    """Rank the methods across data sets."""
    input:
        scores=expand(rules.collect.output.scores, dataset=PLAN.datasets),
    output:
        table=report(f"{PLAN.outdir}/comparison.tsv", category="All data sets"),
    log:
        f"{PLAN.outdir}/logs/compare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(),
        runtime=minutes(),
    params:
        settings=PLAN.names,
    script:
        "../scripts/compare.py"


rule report:
    """Put everything on one page."""
    input:
        selected=expand(rules.collect.output.selected, dataset=PLAN.datasets),
    output:
        page=report(f"{PLAN.outdir}/report.html", category="All data sets"),
        summary=f"{PLAN.outdir}/summary.txt",
    log:
        f"{PLAN.outdir}/logs/report.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(base=2000, per_mb=0.1),
        runtime=minutes(per_mb=0.01),
    params:
        settings=PLAN.names,
    script:
        "../scripts/report.py"
