"""What a chapter declares, and the checked values that a user gives."""
