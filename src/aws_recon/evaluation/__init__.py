"""Scoring methods on observations that were hidden from them."""
