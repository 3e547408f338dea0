"""HTML as a browser would read it."""

from html.parser import HTMLParser

MARKUP = ["%html <b>bold</b>", "tab\there", "line\n%html <script>alert(1)</script>", "", "<i>$x$</i> & {{1}}"]


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.cells, self.text, self._inside = set(), [], "", None
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self._inside = tag
        self.cells += [""] * (tag == "td")

    def handle_endtag(self, tag):
        self._inside = None

    def handle_data(self, data):
        self.text += data * (self._inside != "style")
        if self._inside == "td":
            self.cells[-1] += data
