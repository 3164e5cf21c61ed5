"""A simulated NVIDIA driver and container toolkit, for machines with no GPU."""
