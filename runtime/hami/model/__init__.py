"""Requests, cards, grants and their wire formats. The controller imports this too: standard library only."""
