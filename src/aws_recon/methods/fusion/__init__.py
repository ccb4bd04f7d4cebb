"""Fusion, the default method: all the evidence that exists at the time of a gap."""

from aws_recon.methods.fusion.plan import neighbour_count, plan

__all__ = ["neighbour_count", "plan"]
