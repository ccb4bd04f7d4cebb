"""Quality control: which observations to reject or doubt, and why."""
