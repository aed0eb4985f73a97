"""`eqc fit`: minimises an objective until it converges, and says how well the data determine the answer."""
