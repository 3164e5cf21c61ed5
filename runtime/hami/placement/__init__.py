"""Which cards a pod gets. No I/O."""
