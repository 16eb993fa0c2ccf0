"""The record format, its store and statistics."""
