"""Builds the files of notebooks and bundles."""

import json
import textwrap


def exported(*cells, comment="#"):
    def lines(cell):
        cell = textwrap.dedent(cell).strip()
        magic = f"{comment} MAGIC " if cell.startswith("%") else ""
        return "".join(f"{magic}{line}\n" for line in cell.splitlines())

    body = f"\n{comment} COMMAND ----------\n\n".join(map(lines, cells))
    return f"{comment} Databricks notebook source\n{body}"


def jupyter(*cells, language="python"):
    metadata = {"application/vnd.databricks.v1+notebook": {"language": language}}
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"nbformat": 4, "metadata": metadata, "cells": code})


def write_bundle(project, **resources):
    project.write("databricks.yml", json.dumps({"bundle": {"name": "b"}, "resources": resources}))
