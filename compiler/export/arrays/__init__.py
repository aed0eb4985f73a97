"""Operations on whole arrays, as a graph in which equal computations are one node."""
