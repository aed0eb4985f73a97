"""A page that was not written for eqc in; for each step that it derives, the specs that it may fairly be read as out.

page, symbols, lexicon   its formulas with the words around them, and what each symbol in them is
evidence, roles          what it says of its names, and what each formula is for
slices                   the definitions that one step rests on
ranks, ranges            the shapes of the names in a slice, and the ranges of their indices
conventions, densities   what a page leaves unsaid, spelled out
hypotheses, laws, twins  what else it may take for granted
drafts, readings         one spec for a step, and all that are to be tried
model                    the one spec of its model, for training
"""
