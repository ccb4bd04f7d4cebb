"""From the samples of many files to one regular record for each station."""
