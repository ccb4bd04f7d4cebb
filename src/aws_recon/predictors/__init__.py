"""Reanalysis and satellite values at each station, from a service or from files."""
