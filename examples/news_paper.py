"""The news paper's study: which articles will spread, and which model tells best?

python examples/news_paper.py POSTS [CURVES]

POSTS is any file of posts with links. CURVES holds each article's counts `h1` to `h24`; without it
the models are compared on the posts, which must then span several days.
"""

import sys

import crowdtape

posts, *curves = sys.argv[1:]
crowd = crowdtape.load(posts=posts)

top = crowd.top(limit=10)
print(top)
top.plot().write_html("stories.html")

models = ["default", "szabo-huberman", "linear-3", "forest-50"]
comparison = crowd.popularity_compare(*curves, models=models, hours=[1, 5])
print(comparison)
comparison.plot().write_html("popularity.html")
