"""The torch layers that the two papers' networks have in common."""
