"""What runs on a simulated node. Standard library only."""
