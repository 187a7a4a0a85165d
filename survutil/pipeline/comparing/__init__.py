"""`diff` and `verify`: holding one set of results to another."""
