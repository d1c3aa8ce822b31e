"""How far will a coin move? Baselines, the blog's models and our default, walked forward."""
