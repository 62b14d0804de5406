"""Networks, without per-video state."""
