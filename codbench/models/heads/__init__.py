"""Heads: features become named outputs."""
