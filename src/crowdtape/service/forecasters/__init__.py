"""What the ledger records, a module for each family of forecasts.

A module has `forecast(tape, coins)`, which gives rows of `records.LEDGER` for what has come due at
the tape's moment, and `outcomes(tape, waiting)`, which gives rows of `records.OUTCOMES` for those
waiting entries that can be settled. Both read the tape alone, so a replay gives the same rows.
"""
