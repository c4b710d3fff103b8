# The model that hybrid.yaml and all-model.yaml use. Change it here or with --set, and its prices with it.
version: 1
vars:
  provider: openai
  base_url: https://api.openai.com/v1
  name: gpt-5-mini
  key_env: OPENAI_API_KEY
  usd: 0.50
  calls: 200
models:
  judge:
    provider: ${{ vars.provider }}
    base_url: ${{ vars.base_url }}
    name: ${{ vars.name }}
    key_env: ${{ vars.key_env }}
    prices: {input: 0.25, cached: 0.025, output: 2.00}
    max_tokens: 8192
budget: {usd: "${{ vars.usd }}", calls: "${{ vars.calls }}"}
