manifest: ../documents.yaml
tests:
  - name: the model is shown the right passage, and the answer names its file
    stand_ins:
      model:
        plugin: scripted
        config:
          replies:
            - {contains: a wheel is blocked, text: A wheel is blocked.}
    steps:
      - ask: {to: memory/ingest, payload: {path: .}}
      - ask: {to: librarian, payload: "E12?"}
      - expect: {from: librarian, to: external, payload: "A wheel is blocked.\n\nSources: faults.md"}

  - name: with no passage, it names no source
    stand_ins:
      model: {reply: The documents do not tell.}
    steps:
      - ask: {to: memory/ingest, payload: {path: .}}
      - ask: {to: librarian, payload: "Who won Wimbledon?"}
      - expect: {from: librarian, to: external, contains: "Sources: none"}
