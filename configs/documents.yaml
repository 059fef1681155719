# Answers questions from a folder of documents, and names its sources.
#   plugbay run configs/documents.yaml
#   plugbay ask -f configs/documents.yaml librarian 'How long does the battery last?'
agents:
  librarian:
    plugin: reasoner
    uses: [model, memory]
    config:
      instructions: Answer in a sentence or two, from the passages alone. If they do not tell, say so.
      recall: 3
      sources: true
      memory_tools: []
services:
  model:
    plugin: openai
    config:
      base_url: ${MODEL_URL:-http://127.0.0.1:11434/v1}
      model: ${MODEL:-llama3.2}
      api_key: ${MODEL_KEY:-}
  memory:
    plugin: memory            # with an embedding model under `uses`, it also searches by meaning
    config:
      root: ${DOCUMENTS:-handbook}
send:
  - {to: memory/ingest, payload: {path: .}}
