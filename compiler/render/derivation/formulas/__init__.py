"""A Program with its backward pass in; a short formula for each tensor that is worth a line out.

notation, binders               expressions that hold their own sums, and what is known inside one
gather_form                     each tensor's equations as one such expression
simplify, identities, powers    shorten it
selection                       inlines, until the lines worth printing are left
range_splitting, padding        turn conditions on indices into pieces, and into `pad`
"""
