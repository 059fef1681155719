# plugbay run configs/word-count.yaml --stdin split < FILE
agents:
  split:
    plugin: split-words
    replicas: 4
    outputs: {out: count}
  count:
    plugin: count-words
    outputs: {out: print}
  print:
    plugin: print
