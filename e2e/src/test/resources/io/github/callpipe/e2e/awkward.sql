CREATE SCHEMA shop;
CREATE TABLE shop.t (n int PRIMARY KEY, at timestamptz DEFAULT statement_timestamp());
CREATE TYPE shop.line AS (sku varchar(9), unit_price numeric(8,2), sizes int[]);
CREATE TYPE shop.cart AS (id bigint, lines shop.line[], extra jsonb);
CREATE FUNCTION shop.echo_cart(the_cart shop.cart) RETURNS shop.cart LANGUAGE sql AS 'SELECT $1';
COMMENT ON FUNCTION shop.echo_cart IS 'Ends */ a comment, \u000a $L {@link <b> & more';
CREATE FUNCTION shop.lines(shop.cart) RETURNS SETOF shop.line LANGUAGE sql AS 'SELECT * FROM unnest($1.lines)';
CREATE FUNCTION shop.add(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT a + b';
CREATE FUNCTION shop.add(a date, b int) RETURNS date LANGUAGE sql AS 'SELECT a + b';
CREATE PROCEDURE shop.class(the_id int, "theId" int, INOUT "hashCode" int, INOUT "2nd ""*/$" text, OUT result int)
  LANGUAGE sql AS 'SELECT 10 + $3, $4 || ''!'', $1 + $2';
CREATE FUNCTION shop.days(n int) RETURNS TABLE (n int, the_day date) LANGUAGE sql AS 'SELECT g, DATE ''2024-01-01'' + g FROM generate_series(1, $1) g';
CREATE FUNCTION shop.numbers() RETURNS SETOF bigint LANGUAGE sql AS 'VALUES (4::bigint), (5)';
CREATE FUNCTION shop.open_rows() RETURNS refcursor LANGUAGE plpgsql AS 'DECLARE c refcursor; BEGIN OPEN c FOR SELECT 1 AS a; RETURN c; END';
CREATE FUNCTION shop.odd("int" int) RETURNS int LANGUAGE sql AS 'SELECT 2';
CREATE FUNCTION shop."Odd"("größe" int) RETURNS int LANGUAGE sql AS 'SELECT 3';
CREATE PROCEDURE shop.put(n int) LANGUAGE sql AS 'INSERT INTO shop.t VALUES (n)';
