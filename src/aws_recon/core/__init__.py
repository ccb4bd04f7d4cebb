"""What every stage shares: variables, flags, time, the sun, and one station's record."""
