"""Runs watchbill and the real agents in isolation, for the tests and the benchmarks."""
