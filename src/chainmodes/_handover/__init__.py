"""What an analyst hands over: tables of every question by cluster, and a typing tool.

answers        a column as the answers that may be shown: its common levels, or bands with round bounds
significance   tests of a cluster against the rest
crosstab       rows and labels -> shares, means and marks; `tables_book` writes them
points         answers and labels -> a points table, and the few questions that it needs
typing_tool    that table with its cross-validated agreement; `sql` and `typing_book` write it
cells          how the user's own cells become answers, as data for a query or a formula
sheets         the look that the two workbooks share
"""

N_QUESTIONS = 8
"""How many a typing tool asks, unless it is told."""
