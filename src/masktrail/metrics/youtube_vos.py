"""What the YouTube-VOS benchmark (Xu et al., 2018) adds to J and F."""

_NAMES = """airplane ape bear bike bird boat bucket bus camel cat cow crocodile deer dog dolphin duck eagle
earless_seal elephant fish fox frisbee frog giant_panda giraffe hand hat hedgehog horse knife leopard lion
lizard monkey motorbike mouse others owl paddle parachute parrot penguin person plant rabbit raccoon sedan
shark sheep sign skateboard snail snake snowboard squirrel surfboard tennis_racket tiger toilet train truck
turtle umbrella whale zebra"""

TRAINING_CLASSES = frozenset(_NAMES.split())
"""The 65 classes of its training split, which count as seen."""
