"""The book's own sources, its simulators, and `fetch`."""
