"""From links to articles, stories and mention curves."""
