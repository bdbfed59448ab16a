# Databricks notebook source
# MAGIC %md
# MAGIC Lands one day's orders in a volume. The orders are synthetic.

# COMMAND ----------

# MAGIC %sql
# MAGIC CREATE VOLUME IF NOT EXISTS landing

# COMMAND ----------

import json
from pathlib import Path

from databricks.sdk.runtime import dbutils

day = dbutils.widgets.get("day")
orders = [{"day": day, "item": item, "quantity": len(item)} for item in ("tea", "rope", "tea")]
lines = "".join(json.dumps(order) + "\n" for order in orders)
Path(f"/Volumes/main/default/landing/{day}.json").write_text(lines)
print(f"landed {len(orders)} orders of {day}")
