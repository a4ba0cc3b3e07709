rule prepare:
    """Label the cells, draw the folds, settle the normalisation, and load a sample."""
    input:
        source=source_of,
        local_table=PLAN.local_label_table,
        pointer=label_table_of,
    output:
        studies=f"{WORK}/studies.pickle",
    log:
        f"{LOGS}/prepare.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(per_mb=20, streams=PLAN.samples),
        runtime=minutes(per_mb=0.01),
    params:
        settings=PLAN.settings(*PLAN.study_keys),
    script:
        "../scripts/prepare.py"


rule constrain:
    """Turn the constraints into positions of genes."""
    input:
        studies=rules.prepare.output.studies,
        files=PLAN.constraint_files,
    output:
        constraints=f"{WORK}/constraints.pickle",
    log:
        f"{LOGS}/constrain.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=megabytes(per_mb=3),
        runtime=minutes(),
    params:
        settings=PLAN.settings(*PLAN.constraint_keys),
    script:
        "../scripts/constrain.py"


rule fisher:
    """Score every gene for every fold, in one pass over all cells."""
    input:
        source=source_of,
        studies=rules.prepare.output.studies,
    output:
        fishers=f"{WORK}/fishers.pickle",
    log:
        f"{LOGS}/fisher.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, streams=PLAN.samples),
        runtime=minutes(per_mb=0.01),
    params:
        settings=PLAN.settings("layer", "use_raw"),
    script:
        "../scripts/fisher.py"


rule sweep:
    """Find each fold's number of candidates, once for all methods."""
    input:
        studies=rules.prepare.output.studies,
        constraints=rules.constrain.output.constraints,
        fishers=rules.fisher.output.fishers,
    output:
        sweeps=f"{WORK}/sweeps.pickle",
    log:
        f"{LOGS}/sweep.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, per_mb_and_thread=3),
        runtime=minutes(per_mb=0.2),
    params:
        settings=PLAN.settings(),
    script:
        "../scripts/sweep.py"
