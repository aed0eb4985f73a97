"""Decision procedures and rewrite rules over the normal form."""
