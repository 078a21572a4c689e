"""The record of what was spent and decided: append-only events behind one narrow port."""
