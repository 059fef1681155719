# Two nodes. Start them with scripts/cluster, and from another terminal:
#   plugbay send upper hello -f configs/cluster.yaml
#   plugbay move numbers b -f configs/cluster.yaml
agents:
  upper:
    plugin: upper
    node: b
    outputs: {out: numbers}
  numbers:
    plugin: line-numbers
    node: a
    outputs: {out: print}
  print:
    plugin: print
    node: a
  echo:
    plugin: echo
    node: b
