rule score:
    """Score a method's genes on the cells held out."""
    input:
        studies=rules.prepare.output.studies,
        selection=selection_of,
    output:
        tables=f"{WORK}/scores/{{method}}.pickle",
    log:
        f"{LOGS}/score/{{method}}.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, per_mb_and_thread=4),
        runtime=minutes(per_mb=0.5),
    params:
        settings=PLAN.scoring_settings,
    script:
        "../scripts/score.py"


rule score_list:
    """Score a list of the user's, or one chosen on another data set."""
    input:
        studies=rules.prepare.output.studies,
        origin=origin_of_list,
        file=PLAN.list_file,
    output:
        tables=f"{WORK}/list_scores/{{name}}.pickle",
    log:
        f"{LOGS}/score_list/{{name}}.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, per_mb_and_thread=4),
        runtime=minutes(per_mb=0.5),
    params:
        settings=PLAN.list_settings,
    script:
        "../scripts/score_list.py"


rule sensitivity:
    """Score fi_si over the grid of theta and alpha."""
    input:
        studies=rules.prepare.output.studies,
        constraints=rules.constrain.output.constraints,
        fishers=rules.fisher.output.fishers,
        sweeps=sweeps_if_used,
    output:
        tables=f"{WORK}/sensitivity.pickle",
        table=f"{DATASET}/sensitivity.tsv",
    log:
        f"{LOGS}/sensitivity.log",
    conda:
        ENVIRONMENT
    threads: cores
    resources:
        mem_mb=megabytes(per_mb=4, per_mb_and_thread=3),
        runtime=minutes(base=60, per_mb=10),
    params:
        settings=PLAN.settings("n_candidates", "n_top_genes", "protocols", "sensitivity_classifier"),
    script:
        "../scripts/sensitivity.py"
