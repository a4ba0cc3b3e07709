from genesieve.stages.job import run

run(snakemake, "collecting:collect")
