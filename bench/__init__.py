"""The benchmark behind `./dev bench`; docs/benchmarks.md gives its method."""
