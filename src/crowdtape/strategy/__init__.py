"""Trading strategies from indicators and text, backtested after costs. No orders are placed."""
