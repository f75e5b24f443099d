# yaml-language-server: $schema=../docs/job.schema.json
# Prices each order, places it and stores its total: all three, or none.
db: demo
in: orders.csv
limit: 3
steps:
  - call: shop.quote
  - call: shop.place_order
  - script:
    sql: UPDATE shop.orders SET total = :total WHERE id = :order_no
    counts: [updated]
