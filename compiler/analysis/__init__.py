"""Questions about a Program, which change nothing: integer sets, dependence and signs."""
