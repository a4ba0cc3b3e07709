from genesieve.stages.job import run

run(snakemake, "preparing:prepare")
