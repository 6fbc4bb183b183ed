"""Reading and writing systems and tables of data."""
