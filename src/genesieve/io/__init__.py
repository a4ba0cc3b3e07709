"""From files to one AnnData, and its labels."""
