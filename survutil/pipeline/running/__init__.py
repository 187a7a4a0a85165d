"""From a chapter with its settings to its outputs and results."""
