"""Simulated systems, records and throwaway servers, for the tests and the benchmarks."""
