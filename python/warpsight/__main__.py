"""`python -m warpsight`."""

from warpsight.launcher import main

main()
