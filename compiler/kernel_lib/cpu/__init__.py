"""What kernels call on the CPU, and the executor that runs them."""
