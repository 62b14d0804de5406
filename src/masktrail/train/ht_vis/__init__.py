"""Teaching HT-VIS."""
