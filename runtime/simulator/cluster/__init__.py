"""Simulated GPUs for any cluster: what the DaemonSet runs on each node."""
