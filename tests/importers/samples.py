"""Times, ids and small files that are made to order."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta

import openpyxl

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


NOON = utc(2021, 3, 14, 12, 30, 45)
EPOCH = int(NOON.timestamp())


def tweet_id(at, number=1):
    """The id that Twitter gave a tweet at that time."""
    return ((int(at.timestamp()) * 1000 - 1_288_834_974_657) << 22) + number


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return text.getvalue()


def as_lines(rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def as_workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def comments(numbers, *, apart=3600):
    """Reddit's comments with those numbers, `apart` seconds from each other."""
    return [
        {
            "id": f"c{number}",
            "created_utc": EPOCH + number * apart,
            "author": f"author{number}",
            "body": f"Bitcoin words {number}, https://news.example/{number}",
        }
        for number in numbers
    ]
