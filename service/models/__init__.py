"""The optional embedder and chat model."""
