"""The parts of scripts/live-check. They use only the standard library."""
