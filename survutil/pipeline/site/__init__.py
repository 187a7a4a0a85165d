"""From outputs and results to pages, and from pages to HTML."""
