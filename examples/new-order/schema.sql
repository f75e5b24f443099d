-- A small wholesaler for PostgreSQL, modelled on the new-order transaction of the TPC-C benchmark.
CREATE SCHEMA tpcc;

CREATE TABLE tpcc.warehouse (id int PRIMARY KEY, tax numeric(4, 4) NOT NULL);

CREATE TABLE tpcc.district (
  warehouse int REFERENCES tpcc.warehouse, id int, tax numeric(4, 4) NOT NULL, next_order int NOT NULL,
  PRIMARY KEY (warehouse, id));

CREATE TABLE tpcc.customer (
  warehouse int, district int, id int, name text NOT NULL, credit text NOT NULL, discount numeric(4, 4) NOT NULL,
  PRIMARY KEY (warehouse, district, id), FOREIGN KEY (warehouse, district) REFERENCES tpcc.district);

CREATE TABLE tpcc.item (id int PRIMARY KEY, name text NOT NULL, price numeric(5, 2) NOT NULL);

CREATE TABLE tpcc.stock (
  warehouse int REFERENCES tpcc.warehouse, item int REFERENCES tpcc.item, quantity int NOT NULL,
  sold int NOT NULL DEFAULT 0, orders int NOT NULL DEFAULT 0, remote_orders int NOT NULL DEFAULT 0,
  PRIMARY KEY (warehouse, item));

CREATE TABLE tpcc.orders (
  warehouse int, district int, id int, customer int NOT NULL, entered timestamptz NOT NULL, all_local boolean NOT NULL,
  PRIMARY KEY (warehouse, district, id), FOREIGN KEY (warehouse, district, customer) REFERENCES tpcc.customer);

-- The orders that are still to be delivered.
CREATE TABLE tpcc.undelivered (
  warehouse int, district int, order_no int,
  PRIMARY KEY (warehouse, district, order_no), FOREIGN KEY (warehouse, district, order_no) REFERENCES tpcc.orders);

CREATE TABLE tpcc.order_line (
  warehouse int, district int, order_no int, line_no int, item int NOT NULL, supplier int NOT NULL,
  quantity int NOT NULL CHECK (quantity > 0), amount numeric(6, 2) NOT NULL,
  PRIMARY KEY (warehouse, district, order_no, line_no), FOREIGN KEY (warehouse, district, order_no) REFERENCES tpcc.orders);

CREATE TABLE tpcc.credit_review (warehouse int, district int, order_no int, total numeric(10, 2));

CREATE TYPE tpcc.line AS (item int, supplier int, quantity int);

-- An unknown item is reported through the status, after the lines before it have been written.
CREATE PROCEDURE tpcc.new_order(
    p_warehouse int, p_district int, p_customer int, p_discount numeric, p_lines tpcc.line[],
    OUT order_no int, OUT total numeric, OUT status text)
LANGUAGE plpgsql AS $$
DECLARE
  taxes numeric;
  wanted tpcc.line;
  cost numeric;
  net numeric := 0;
  place int := 0;
BEGIN
  UPDATE tpcc.district d SET next_order = d.next_order + 1
  FROM tpcc.warehouse w WHERE w.id = p_warehouse AND d.warehouse = w.id AND d.id = p_district
  RETURNING d.next_order - 1, d.tax + w.tax INTO order_no, taxes;
  INSERT INTO tpcc.orders
  SELECT p_warehouse, p_district, order_no, p_customer, now(), bool_and(supplier = p_warehouse) FROM unnest(p_lines);
  INSERT INTO tpcc.undelivered VALUES (p_warehouse, p_district, order_no);

  FOREACH wanted IN ARRAY p_lines LOOP
    -- Stock that would fall below 10 is refilled by 91.
    UPDATE tpcc.stock s
    SET quantity = s.quantity - wanted.quantity + CASE WHEN s.quantity - wanted.quantity < 10 THEN 91 ELSE 0 END,
        sold = s.sold + wanted.quantity, orders = s.orders + 1,
        remote_orders = s.remote_orders + (wanted.supplier <> p_warehouse)::int
    FROM tpcc.item i WHERE i.id = wanted.item AND s.item = i.id AND s.warehouse = wanted.supplier
    RETURNING i.price * wanted.quantity INTO cost;
    IF NOT FOUND THEN
      status := 'no item ' || wanted.item;
      RETURN;
    END IF;
    place := place + 1;
    net := net + cost;
    INSERT INTO tpcc.order_line
    VALUES (p_warehouse, p_district, order_no, place, wanted.item, wanted.supplier, wanted.quantity, cost);
  END LOOP;
  total := round(net * (1 - p_discount) * (1 + taxes), 2);
  status := 'ok';
END $$;

INSERT INTO tpcc.warehouse VALUES (1, 0.05), (2, 0.08);
INSERT INTO tpcc.district VALUES (1, 1, 0.02, 3001), (1, 2, 0.03, 3001);
INSERT INTO tpcc.customer VALUES
  (1, 1, 7, 'Harbour Café', 'good', 0.10), (1, 1, 8, 'North School', 'good', 0), (1, 2, 7, 'Studio Nine', 'bad', 0.25);
INSERT INTO tpcc.item VALUES (101, 'Oak chair', 89.00), (102, 'Reading lamp', 34.90), (103, 'Stoneware mug', 7.50);
INSERT INTO tpcc.stock (warehouse, item, quantity) SELECT w.id, i.id, 20 FROM tpcc.warehouse w, tpcc.item i;
