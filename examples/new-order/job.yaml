# Books each order of a file of order lines. It needs schema.sql in a PostgreSQL database.
in: lines.csv
per: ref
steps:
  - name: customer
    select: SELECT discount, credit FROM tpcc.customer WHERE warehouse = :warehouse AND district = :district AND id = :customer
  - call: tpcc.new_order
    fail-if: ":status <> 'ok'"
  - name: review
    script:
    when: ":credit = 'bad' AND :total > 500"
    sql: INSERT INTO tpcc.credit_review VALUES (:warehouse, :district, :order_no, :total)
    counts: {inserted: reviews}
  - fields:
      keep: [ref, order_no, total, reviews]
