"""`Model.compare`: does someone's implementation compute the spec, and if not, where do they part?"""
