"""Terms, their canonical form, and their printers."""
