"""A run as a draft for a journal: a Word file, and each table and figure as a file of its own."""
