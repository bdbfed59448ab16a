bundle:
  name: nightly_orders

include:
  - resources/*.yml
