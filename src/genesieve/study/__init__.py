"""Names on top of the arrays. The functions and the workflow both run through here."""
