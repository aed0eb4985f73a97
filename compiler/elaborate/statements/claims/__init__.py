"""`claim`, `refute` and `assume` statements. statement.py lowers one, and the other modules each know one notation."""
