from genesieve.stages.job import run

run(snakemake, "reading:merge")
