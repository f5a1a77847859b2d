"""Measures sfmirror beside its baselines. Start it with bench/run; docs/limits.md gives the method."""
