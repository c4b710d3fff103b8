"""A shop that searches its orders and serves their invoices."""
