# A local run. The command line overrides any of these.
cores: all
# Rules only hand their job to a worker process, so they need no process of their own.
force-use-threads: true
keep-going: true
rerun-incomplete: true
# Folder names carry a fingerprint of the settings, so the other triggers add nothing.
rerun-triggers: [mtime, params]
scheduler: greedy
