# Two sides argue for two rounds, and a judge decides.
#   plugbay run configs/debate.yaml
#   plugbay ask -f configs/debate.yaml debate 'Should the rover work at night?' --stream
agents:
  debate:
    plugin: coordinator
    config: {pattern: debate, members: [advocate, sceptic], judge: judge, rounds: 2}
  advocate:
    plugin: reasoner
    uses: model
    config: {instructions: You argue for the proposal. Use three sentences at most.}
  sceptic:
    plugin: reasoner
    uses: model
    config: {instructions: You argue against the proposal. Use three sentences at most.}
  judge:
    plugin: reasoner
    uses: model
    config: {instructions: You judge debates. Say in two sentences which side won and why.}
services:
  model:
    plugin: openai
    config:
      base_url: ${MODEL_URL:-http://127.0.0.1:11434/v1}
      model: ${MODEL:-llama3.2}
      api_key: ${MODEL_KEY:-}
