"""From the store, through a model, to a result: one module a question."""
