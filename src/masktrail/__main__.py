"""`python -m masktrail`, which launchers such as Accelerate need."""

from masktrail.cli import main

main()
