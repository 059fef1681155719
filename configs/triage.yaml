# Follows a log, has a model judge each error, and files the serious ones once a person agrees.
#   plugbay run configs/triage.yaml
#   echo 'ERROR disk full on /data' >> configs/app.log
#   plugbay approvals -f configs/triage.yaml
agents:
  log:
    plugin: follow
    config: {path: "${LOG:-app.log}", contains: ERROR}
    persist: true
    outputs: {out: triage}
  triage:
    plugin: workflow
    outputs: {out: print}
    config:
      steps:
        verdict: {ask: analyst, retries: 2}
        report:
          if: verdict.severity == 'high'
          ask: reports/write
          input:
            path: incidents.md
            append: true
            content: "- {{ verdict.summary }}\n  `{{ input }}`\n"
      output: "{{ verdict.severity }}: {{ verdict.summary }}"
  analyst:
    plugin: reasoner
    uses: model
    config:
      instructions: You triage one line of a log. It is high if data or service is at risk.
      schema:
        type: object
        properties:
          severity: {enum: [low, high]}
          summary: {type: string, maxLength: 120}
        required: [severity, summary]
        additionalProperties: false
  print: {plugin: print}
tools:
  reports:
    plugin: files             # whose write waits for approval
    config: {root: "${REPORTS:-.}"}
services:
  model:
    plugin: openai
    config:
      base_url: ${MODEL_URL:-http://127.0.0.1:11434/v1}
      model: ${MODEL:-llama3.2}
      api_key: ${MODEL_KEY:-}
