from genesieve.stages.job import run

run(snakemake, "reading:fetch_labels")
