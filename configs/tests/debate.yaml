manifest: ../debate.yaml
tests:
  - name: each side answers the other, and the judge hears it all
    stand_ins:
      model:
        plugin: scripted
        config:
          replies:
            - {instructions: argue for, contains: It is dark, text: It has lamps}
            - {instructions: argue for, text: Nobody is in the way}
            - {instructions: argue against, contains: Nobody is in the way, text: Nobody can help it}
            - {instructions: argue against, text: It is dark}
            - {instructions: judge, contains: "It has lamps\n\n[sceptic]\nNobody can help it", text: The sceptic wins}
    steps:
      - ask: {to: debate, payload: "Should the rover work at night?"}
      - expect: {from: debate, to: external, payload: The sceptic wins}
