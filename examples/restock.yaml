# yaml-language-server: $schema=../docs/job.schema.json
# Refills every product that is running low, and reports its new stock.
connections:
  shop: {url: demo}
variables: {low: 10, refill: 50}
sources: [{db: shop, table: shop.products}]
targets: [{db: shop, table: shop.products}]
query: SELECT sku AS "sku" FROM shop.products WHERE stock < ${low} ORDER BY sku
commit: end
steps:
  - call: shop.restock
    arg: {qty: "${refill}"}
  - call: shop.stock
    result: stock
