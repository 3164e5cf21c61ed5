"""The Kubernetes API, as the scheduler and the agent use it."""
