"""A kubeadm cluster on one machine, for the demo, the tests and the benchmarks (docs/lab.md)."""
