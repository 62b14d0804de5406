"""Give every object in a video a mask and an identity that lasts."""
