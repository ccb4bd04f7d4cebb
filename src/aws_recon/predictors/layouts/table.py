"""Tables of series at points."""


def table_tracks(*args):
    return None
