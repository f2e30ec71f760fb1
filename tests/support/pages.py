"""A report, read without a browser."""

import base64
import html
import json
import re
from collections import namedtuple

from socialcue.report.page import write_report

Chart = namedtuple(
    "Chart", "first_s last_s clip_s cue response_s response band looks lanes how_to_read has_cue"
)


class Page:
    def __init__(self, runs, **options):
        self.source = write_report(runs, "report.html", **options).read_text(encoding="utf-8")

    @property
    def sections(self):
        return re.findall(r'<section id="(\w+)"', self.source)

    def text(self, section):
        markup = re.search(rf'<section id="{section}">(.*?)</section>', self.source, re.DOTALL)[1]
        bare = re.sub(r"<script.*?</script>|<[^>]+>", "", markup, flags=re.DOTALL)
        return " ".join(html.unescape(bare).split())

    @property
    def data(self):
        return json.loads(re.search(r'id="failure-data">(.*?)</script>', self.source, re.DOTALL)[1])

    @property
    def failures(self):
        return unpack(self.data)[: self.data["failureCount"]]

    @property
    def faultless(self):
        return unpack(self.data)[self.data["failureCount"] :]

    def clip_of(self, row):
        return base64.b64decode(self.data["clips"][row["clip"]].partition(",")[2])


def timeline_of(row):
    return Chart(*row["timeline"])


def unpack(packed):
    def value(index):
        found = packed["values"][index]
        return tuple(map(value, found)) if isinstance(found, list) else found

    columns = packed["columns"]
    return [dict(zip(columns, map(value, row), strict=True)) for row in zip(*columns.values(), strict=True)]
