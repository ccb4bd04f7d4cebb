"""The stages from files to stores, and what makes them quick to repeat and safe to kill."""
