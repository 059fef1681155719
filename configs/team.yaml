# A manager publishes ten tasks, and both workers get them all. Each then asks the manager for its
# status, and when both have finished, the manager's broadcast ends the run.
x-worker: &worker
  plugin: team-worker
  subscribe: [tasks]
  outputs: {out: print}

agents:
  manager:
    plugin: team-manager
    config: {tasks: 10}
  worker-1: *worker
  worker-2: *worker
  print:
    plugin: print
