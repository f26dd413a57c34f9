"""warpsight as a Python package: the command, and `%load_ext warpsight` for notebooks."""


def load_ipython_extension(shell: object) -> None:
    # Not at the top, since every run of the command imports this file.
    from warpsight.magic import CellMagic

    CellMagic(shell).register()
