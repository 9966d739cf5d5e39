"""Tables: CSV, JSON and Parquet files and data frames, as Arrow columns.

The other half is pl/prolog_mr/files/tables.pl. docs/tables.md has the rules that are followed here.
"""
