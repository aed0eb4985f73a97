"""Text to a syntax tree with spans. Knows no mathematics."""
