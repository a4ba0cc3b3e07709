rule select:
    """Choose genes in every fold, and once more on all cells."""
    input:
        studies=rules.prepare.output.studies,
        constraints=rules.constrain.output.constraints,
        fishers=if_method_needs("fisher", rules.fisher.output.fishers),
        sweeps=if_method_needs("sweep", rules.sweep.output.sweeps),
    output:
        selection=f"{WORK}/selections/{{method}}.pickle",
    log:
        f"{LOGS}/select/{{method}}.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, per_mb_and_thread=3),
        runtime=minutes(per_mb=0.5),
    params:
        settings=PLAN.method_settings,
    script:
        "../scripts/select.py"
