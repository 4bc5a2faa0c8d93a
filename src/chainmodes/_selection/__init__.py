"""How many clusters a table holds, which groupings, and how well they survive resampling."""
