"""A simulated West African network, for the demo, the tests and the benchmarks."""
