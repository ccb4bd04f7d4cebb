"""The methods of the WASCAL, Titicaca and Burkina studies, and their baselines."""
