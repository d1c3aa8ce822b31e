"""The blog's study: does sentiment help to forecast Bitcoin's volatility, or to trade it?

python examples/blog.py CANDLES TEXTS...

CANDLES is a file of a year or more of BTC prices. TEXTS are files of headlines or posts.
"""

import sys

import crowdtape

candles, *texts = sys.argv[1:]
crowd = crowdtape.load(candles=candles, coin="BTC")
crowd.add(texts)

print(crowd.volatility_compare(models=["default", "log-har", "ols", "xgboost"], scorer="vader"))

explained = crowd.volatility_explain(scorer="vader")
print(explained.coefficients)
explained.plot().write_html("shap.html")

strategy = crowd.strategy_backtest()
print(strategy)
strategy.plot().write_html("equity.html")
