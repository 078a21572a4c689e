"""The opsx plugin for oh-my-pi. It composes the five libraries and does all other I/O."""

__version__ = "0.1.0"
