# Something to talk to. Run it, and from another terminal:
#   plugbay ask upper hello -f configs/services.yaml
#   plugbay call calculator '{"expression": "2*(3+4)"}' -f configs/services.yaml
agents:
  upper:
    plugin: upper
    outputs: {out: numbers}
  numbers:
    plugin: line-numbers
    outputs: {out: print}
  print:
    plugin: print
tools:
  calculator:
    plugin: calculator
