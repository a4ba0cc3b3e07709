from genesieve.stages.job import run

run(snakemake, "scoring:sensitivity")
