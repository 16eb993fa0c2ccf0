"""Necks: they rework features and prompt embeddings, and may add outputs."""
