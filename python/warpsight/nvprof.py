"""`python -m warpsight.nvprof`. The wheel has no command of that name, which would hide NVIDIA's."""

from warpsight.launcher import main

if __name__ == "__main__":
    main("nvprof")
