"""Layers that several parts share. Nothing here is registered."""
