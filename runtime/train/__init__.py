"""The training loop, with early stopping, saving and profiling."""
