"""URL in, page metadata out. The only code that requests pages; it knows nothing of tags."""

from star_crawler.crawling import crawl
from star_crawler.fetching import fetch
from star_crawler.policy import Policy
from star_crawler.results import FetchError, Page

__all__ = ["FetchError", "Page", "Policy", "crawl", "fetch"]
