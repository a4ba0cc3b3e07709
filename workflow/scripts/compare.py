from genesieve.stages.job import run

run(snakemake, "reporting:compare")
