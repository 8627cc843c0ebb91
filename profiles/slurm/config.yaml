# A SLURM cluster. Partitions and the account go under `cluster:` in your own config.
executor: slurm
jobs: 100
local-cores: 2
retries: 2  # each with twice the memory and time
latency-wait: 60
# sacct misses some cancellations, and needs accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 2
force-use-threads: true
keep-going: true
rerun-incomplete: true
rerun-triggers: [mtime, params]
scheduler: greedy
