"""What kernels call on a GPU, and the executor that launches them."""
