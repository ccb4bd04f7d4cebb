"""report.html: one offline page for whoever decides whether to publish the data."""
