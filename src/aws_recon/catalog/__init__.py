"""The catalog: one YAML file that says where the data is and what to do with it."""
