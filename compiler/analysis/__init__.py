"""Questions about a Program, which change nothing: integer sets, dependence, signs and costs."""
