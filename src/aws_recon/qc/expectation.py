"""What a column should have read."""


class Expectation:
    pass
