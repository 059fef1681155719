manifest: ../triage.yaml
x-stand-ins: &stand-ins
  log: []
  reports: {reply: written}
  model:
    plugin: scripted
    config:
      replies:
        - {contains: disk full, text: {severity: high, summary: The disk is full}}
        - {text: {severity: low, summary: Nothing serious}}
tests:
  - name: a minor error is only printed
    stand_ins: *stand-ins
    steps:
      - send: {to: triage, payload: ERROR favicon not found}
      - expect: {to: print, payload: "low: Nothing serious"}
      - expect_no: {to: reports}

  - name: a serious one waits for a person, however long, and is then filed
    stand_ins: *stand-ins
    steps:
      - send: {to: triage, payload: ERROR disk full}
      - expect: {to: reports, contains: The disk is full}
      - advance: 3h
      - expect_no: {from: reports}
      - approve: reports
      - expect: {from: reports, payload: written}
      - expect: {to: print, payload: "high: The disk is full"}

  - name: a denied report is not filed
    stand_ins: *stand-ins
    steps:
      - send: {to: triage, payload: ERROR disk full}
      - deny: reports
      - expect: {from: reports, kind: error, contains: denied}
      - expect: {to: triage, kind: dead-letter}
      - expect_no: {to: print}
