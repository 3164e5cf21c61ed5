"""The agent's side of the limits that libvgpu.so enforces."""
