"""The long checks behind docs/validation.md."""
