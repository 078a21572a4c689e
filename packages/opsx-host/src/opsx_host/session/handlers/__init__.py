"""The handlers of omp's events, by subject. `session/plugin.py` says which hears what."""
