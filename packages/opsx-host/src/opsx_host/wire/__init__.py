"""The sidecar: JSON lines on standard input and output."""
