executor: slurm
jobs: 100
retries: 2        # each try doubles a job's memory and run time
latency-wait: 60  # a shared file system may show a new file late
local-cores: 2    # downloads run on the submitting host
