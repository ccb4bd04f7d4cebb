"""What regressions and learners are given."""
