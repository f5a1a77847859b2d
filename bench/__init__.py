"""Measures sfmirror beside its baselines. Start it with bench/run; docs/performance.md gives the method."""
