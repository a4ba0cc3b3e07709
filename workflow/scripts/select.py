from genesieve.stages.job import run

run(snakemake, "selecting:select")
