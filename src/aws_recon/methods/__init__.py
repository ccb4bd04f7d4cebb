"""The ways of filling a gap, and what they share: limits, flags and intervals."""
