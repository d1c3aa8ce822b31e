"""The thesis's study: do posts tell buy, hold and sell days apart, and how are they framed?

python examples/thesis.py CANDLES POSTS

CANDLES is a file of BTC prices, and POSTS a file of posts from the same days.
"""

import sys

import crowdtape

candles, posts = sys.argv[1:]
crowd = crowdtape.load(candles=candles, coin="BTC")
crowd.add(posts, coin="BTC")

calls = crowd.calls_backtest()
print(calls)
calls.plot().write_html("calls.html")

print(crowd.frames_momentum())
frames = crowd.frames(days=365)
print(frames)
frames.plot().write_html("frames.html")
