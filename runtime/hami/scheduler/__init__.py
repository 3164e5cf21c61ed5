"""The admission webhook and the scheduler extender."""
