"""Both papers' few-shot baselines: a language model behind an OpenAI-compatible endpoint that the user names."""
