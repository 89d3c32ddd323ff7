model: openai:gpt-4o
output_schema:
  type: object
  properties:
    total: { type: integer }
  required: [total]
