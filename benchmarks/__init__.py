"""Timings beside other programs, and studies too long for the tests. See docs/benchmarks.md."""
