import plugbay

__version__ = "1.0.0"


@plugbay.tool
def adder(a: int, b: int = 1) -> int:
    """Adds two numbers."""
    if a < 0:
        raise ValueError("a is negative")
    return a + b
