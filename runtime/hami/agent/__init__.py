"""The node agent: the device plugin and what keeps its containers within their limits."""
