"""A wiki that exports its pages."""
