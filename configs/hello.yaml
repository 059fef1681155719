# One message through three shared libraries.
agents:
  echo:
    plugin: echo
    outputs: {out: upper}
  upper:
    plugin: upper
    outputs: {out: print}
  print:
    plugin: print
send:
  - {to: echo, payload: hello mosesaic}
