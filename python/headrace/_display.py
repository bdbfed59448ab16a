"""What a notebook would draw, as text."""

import sys

import pyspark.sql


def display(value: object, *_looks: object, **_named: object) -> None:
    if not isinstance(value, pyspark.sql.DataFrame):
        print(*value if isinstance(value, list) else [value], sep="\n")
    elif value.isStreaming:
        print("warning: display does not start a stream; use writeStream", file=sys.stderr)
    else:
        value.show()


def displayHTML(html: str) -> None:
    print(html)
