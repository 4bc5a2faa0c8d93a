"""What an analyst hands over: tables of every question by cluster, and a typing tool.

clustering     all that they know of a model
answers        a column as the answers that may be shown: its common levels, or bands with round bounds
crosstab       rows and labels -> shares and means, with tests from `significance`
tabulation     those as a client reads them, for `tables_book`
training       rows and labels -> a `scorecard` of `points`, and its cross-validated agreement
typing_tool    its public face. `sql` makes its query, and `typing_book` its workbook of `formulas`
cells          how the user's own cells become answers, as data for a query or a formula
sheets         the look that the two workbooks share
"""

N_QUESTIONS = 8
"""How many a typing tool asks, unless it is told."""
