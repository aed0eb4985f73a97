"""From simplified equations to a tree of loops that the CPU and CUDA emitters both print. Begin at driver.py."""
